"""Reads the new-run form into a request."""

from collections.abc import Sequence
from pathlib import Path

from green_service.agents.choice import takes_a_model
from green_service.agents.transport import AgentAccess, check_agent_url
from green_service.console import fields, keys, uploads
from green_service.console.context import RequestContext
from green_service.console.fields import FormField
from green_service.console.forms import JobForm
from green_service.console.job_request import JobRequest
from green_service.console.uploads import Upload
from green_service.records.agent_settings import BUNDLED_AGENTS
from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.runs.models import requests_for
from green_service.runs.planning import count_episodes, new_run_id
from green_service.runs.request import RunRequest
from green_service.runs.task_choice import ADHOC, choose_tasks
from green_service.store.folder import RunFolder
from green_service.tasks.formats.native import whole_address
from webassay.errors import InputError
from webassay.models.addresses import same_endpoint
from webassay.settings import comma_list
from webassay.text import clip

ADDRESS = "address"
"""The choice of an agent at an address, and the name of the field that holds that address."""
COPIED = "copied"
"""A hidden field for each address that the form took from an earlier run's folder."""


class NewRunForm(JobForm):
    """A posted new-run form, read and validated."""

    def __init__(self, context: RequestContext) -> None:
        super().__init__(context, JobRequest(action="run"))
        self._unused: set[str] = set()
        """The names of the fields that are filled in, and belong to something that is not chosen."""
        self._task_names: list[str] = []
        """The `tasks` setting as the command will make it, with the upload and the typed goal."""
        self._earlier: Plan | None = None
        self._models: list[str] = []
        """The models, if the form names several."""
        self._read_tasks()
        self._read_typed_task()
        if not self._task_names and not self.mistakes:
            self.mistakes["tasks"] = "Pick a suite or a task, upload a file, or type a goal."
        self._read_agent()
        self.read([fields.MODEL_NAME, *fields.SHOWN_FIRST, *fields.MORE, fields.AUTO_JUDGE])
        if context.value(fields.AUTO_JUDGE.name):
            self.read(fields.JUDGE)
            self._route_key(keys.JUDGE, "judge_base_url", "judge_api_key")
        self._note_unused_fields()
        if not self.mistakes:
            self._check_whole_run()

    @property
    def title(self) -> str:
        """The job's name in the queue."""
        return clip(", ".join(Path(name).name for name in self._task_names), 200)

    def queue_runs(self) -> None:
        """Queues the run, or one for each model. Raises FormError if the form has mistakes."""
        replaces = self._context.value("replaces")
        for request in self.requests():
            self.request = request
            self.queue(self.title, new_run_id(), self._values_to_store(), replaces)
            replaces = ""

    def requests(self) -> list[JobRequest]:
        """Returns the form's request, or one for each model if it names several."""
        settings = self.request.settings
        return [
            self.request.model_copy(update={"settings": settings | {"model_name": model}})
            for model in self._models
        ] or [self.request]

    def _values_to_store(self) -> list[tuple[str, str]]:
        """Returns the values for Edit. An unused field is left out, as nobody has vetted it."""
        left_out = {"replaces", "model_name", *self._unused, *(f.name for f in fields.SECRETS)}
        names = [name for name in self._context.form if name not in left_out]
        values = [(name, value) for name in names for value in self._context.values(name)]
        return [*values, ("model_name", str(self.request.settings.get("model_name", "")))]

    def _read_tasks(self) -> None:
        context, request = self._context, self.request
        request.tasks = context.values("tasks")
        self._task_names += request.tasks
        if request.tasks:
            # The command would take a path as well. This catalogue opens no file, so it refuses one.
            with self.blaming("tasks"):
                context.console.catalogue.choose(Config.from_values({"tasks": request.tasks}))
        if name := context.value(uploads.CHOSEN):
            self._read_upload(Upload.named(context.console.out, name))
        if run_id := context.value("tasks_from"):
            self._earlier = earlier_plan(context, run_id)
            if self._earlier:
                request.tasks_from = run_id
                self._task_names.append(self._earlier.run_id)
            else:
                self.mistakes["tasks"] = f"The run {run_id[:80]} can no longer be read."

    def _read_upload(self, upload: Upload) -> None:
        self.request.upload = upload.name
        self._task_names.append(str(upload.file))
        with self.blaming("file"):
            if unused := upload.check(self._context):
                self.notices.append(f"No task names these attachments: {', '.join(unused)}.")

    def _read_typed_task(self) -> None:
        request = self.request
        request.prompt = self._context.value("prompt")
        request.start_url = self._context.value("start_url")
        if request.prompt:
            self._task_names.append(ADHOC)
        if request.start_url:
            try:
                whole_address(request.start_url, "Start address")
            except ValueError as problem:
                self.mistakes["start_url"] = f"{problem}."
            if not request.prompt:
                self.mistakes["prompt"] = "Say what the agent should do there."

    def _read_agent(self) -> None:
        agent = self._context.value("agent")
        command_agents = self._context.console.command_agents
        self.request.settings["agent"] = agent
        if agent == ADDRESS:
            address = self._context.value(ADDRESS)
            self.request.settings["agent"] = address
            with self.blaming(ADDRESS):
                check_agent_url(address, AgentAccess())
            self.read([fields.AGENT_TOKEN])
            self._route_key(keys.AGENT, ADDRESS, "agent_token")
        elif agent == "model":
            self.read(fields.MODEL)
            self._route_key(keys.MODEL, "base_url", "api_key")
        elif agent in command_agents.by_name:
            self.request.agents_file = command_agents.file
        elif agent not in BUNDLED_AGENTS:
            self.mistakes["agent"] = "Choose an agent."

    def _route_key(self, variable: str, address_field: str, key_field: str) -> None:
        """Notes where a key would go. An address that was copied from a plan needs a typed key."""
        context = self._context
        environ = context.queue.environ
        key = keys.key_for(variable, context.value("model_api"))
        address = context.value(address_field) or key.own_address(environ)
        self.addresses[variable] = address
        refusal = keys.refusal(key, address, environ)
        if refusal and is_copied(context, address) and variable not in self.secrets:
            self.mistakes[key_field] = refusal

    def _check_whole_run(self) -> None:
        """Makes the RunRequest that the command will make, so that it is refused here if at all."""
        request, environ = self.request, self._context.queue.environ
        agents = self._context.console.command_agents.by_name
        settings = {**request.settings, "tasks": self._task_names, "agents": agents}
        prompts = [request.prompt] if request.prompt else []
        start_urls = [request.start_url] if request.start_url else []
        with self.blaming("tasks"):
            config = Config.from_values(settings)
            tasks = choose_tasks(config, environ, None, prompts, start_urls, self._earlier)
            with self.blaming("seeds"):
                self.episodes = count_episodes(config, tasks)
                with self.blaming("agent"):
                    agent = RunRequest.from_settings(settings, tasks, environ).agent
                    if takes_a_model(agent) and "," in (config.model_name or ""):
                        self._models = comma_list(config.model_name)
                        requests_for(self._models, settings, tasks, environ)

    def _note_unused_fields(self) -> None:
        """Says which of the filled-in fields the chosen agent, or the lack of a judge, leaves out."""
        context = self._context
        groups: list[tuple[str, Sequence[FormField]]] = []
        if context.value("agent") != ADDRESS:
            groups.append(("Your agent", fields.CONNECTIONS[keys.AGENT]))
        if context.value("agent") != "model":
            groups.append(("Model agent", fields.MODEL))
        if not context.value(fields.AUTO_JUDGE.name):
            groups.append((fields.AUTO_JUDGE.label, fields.JUDGE))
        for choice, group in groups:
            if filled := [field for field in group if context.value(field.name)]:
                self._unused.update(field.name for field in filled)
                labels = ", ".join(field.label for field in filled)
                self.notices.append(f"Not used, since “{choice}” is not chosen: {labels}.")


def earlier_plan(context: RequestContext, run_id: str) -> Plan | None:
    """Returns the plan of the run whose tasks a form asks for, or None if it cannot be read."""
    kept = context.queue.kept_plans
    if not (context.console.listing.path_of(run_id) or kept.has(run_id)):
        return None
    try:
        # Not the console's cached copy, since choosing its tasks changes them.
        return RunFolder.open(kept.folder_with_plan(run_id)).plan
    except InputError:
        return None


def is_copied(context: RequestContext, address: str) -> bool:
    """Returns whether the form took this address from an earlier run's folder."""
    return any(same_endpoint(address, copied) for copied in context.values(COPIED))
