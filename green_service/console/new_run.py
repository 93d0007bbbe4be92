"""The new-run form: reads it into a request, and fills it in from an earlier run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from green_service.agents.transport import AgentAccess, check_agent_url
from green_service.console import fields, keys, uploads
from green_service.console.context import RequestContext
from green_service.console.forms import JobForm
from green_service.console.job_request import JobRequest
from green_service.records.agent_settings import BUNDLED_AGENTS
from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.runs.planning import count_episodes
from green_service.runs.request import RunRequest
from green_service.runs.task_choice import ADHOC, choose_tasks
from green_service.store.folder import RunFolder
from green_service.tasks.catalogue import Catalogue
from green_service.tasks.formats.native import whole_address
from webassay.errors import InputError
from webassay.models.addresses import same_endpoint

ADDRESS = "address"
"""The choice of an agent at an address, and the name of the field that holds that address."""
COPIED = "copied"
"""A hidden field for each address that the form took from an earlier run's folder."""


class NewRunForm(JobForm):
    """A posted new-run form, read and validated."""

    def __init__(self, context: RequestContext) -> None:
        super().__init__(context, JobRequest(action="run"))
        self.episodes = 0
        """How many the run would have. It stays 0 until the tasks and settings are valid."""
        self._task_names: list[str] = []
        """The `tasks` setting as the command will make it, with the upload and the typed goal."""
        self._earlier: Plan | None = None
        self._read_tasks()
        self._read_typed_task()
        if not self._task_names and not self.mistakes:
            self.mistakes["tasks"] = "Pick a suite or a task, upload a file, or type a goal."
        self._read_agent()
        self.read([*fields.SHOWN_FIRST, *fields.MORE, fields.AUTO_JUDGE])
        if context.value(fields.AUTO_JUDGE.name):
            self.read(fields.JUDGE)
            self._route_key(keys.JUDGE, "judge_base_url", "judge_api_key")
        if not self.mistakes:
            self._check_whole_run()

    @property
    def title(self) -> str:
        """The job's name in the queue."""
        return ", ".join(Path(name).name for name in self._task_names)[:200]

    def _read_tasks(self) -> None:
        context, request = self._context, self.request
        request.tasks = context.values("tasks")
        self._task_names += request.tasks
        if request.tasks:
            # The command would take a path as well. This catalogue opens no file, so it refuses one.
            with self._blaming("tasks"):
                context.console.catalogue.choose(Config.from_values({"tasks": request.tasks}))
        with self._blaming("file"):
            if file := uploads.checked_file(context):
                request.upload = f"{file.parent.name}/{file.name}"
                self._task_names.append(str(file))
        if run_id := context.value("tasks_from"):
            try:
                # Not the console's cached copy, since choosing its tasks changes them.
                self._earlier = RunFolder.open(context.console.run_path(run_id)).plan
            except (HTTPException, InputError):
                self.mistakes["tasks"] = f"The run {run_id[:80]} can no longer be read."
            else:
                request.tasks_from = run_id
                self._task_names.append(self._earlier.run_id)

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
            with self._blaming(ADDRESS):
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
        is_copied = any(same_endpoint(address, copied) for copied in context.values(COPIED))
        refusal = keys.refusal(key, address, environ)
        if refusal and is_copied and variable not in self.secrets:
            self.mistakes[key_field] = refusal

    def _check_whole_run(self) -> None:
        """Makes the RunRequest that the command will make, so that it is refused here if at all."""
        request, environ = self.request, self._context.queue.environ
        agents = self._context.console.command_agents.by_name
        settings = {**request.settings, "tasks": self._task_names, "agents": agents}
        prompts = [request.prompt] if request.prompt else []
        start_urls = [request.start_url] if request.start_url else []
        with self._blaming("tasks"):
            config = Config.from_values(settings)
            tasks = choose_tasks(config, environ, None, prompts, start_urls, self._earlier)
            with self._blaming("seeds"):
                self.episodes = count_episodes(config, tasks)
                with self._blaming("agent"):
                    RunRequest.from_settings(settings, tasks, environ)

    @contextmanager
    def _blaming(self, field_name: str) -> Iterator[None]:
        """Ends the block at an InputError, and shows its message beside this field."""
        try:
            yield
        except InputError as problem:
            self.mistakes[field_name] = str(problem)


def form_like(folder: RunFolder, catalogue: Catalogue) -> list[tuple[str, str]]:
    """Returns the form's values that would start that run again."""
    plan = folder.plan
    try:
        catalogue.choose(plan.config)
        form = [("tasks", name) for name in plan.config.tasks]
    except InputError:  # Its tasks came from a file or a prompt, so only its plan has them.
        form = [("tasks_from", folder.path.name)]
    settings = _recorded_settings(plan)
    if plan.agent.url:
        form += [("agent", ADDRESS), (ADDRESS, plan.agent.url)]
    else:
        # A command agent is recorded by its `name`.
        form.append(("agent", settings.get("name") or settings.get("agent", "")))
    addresses = [plan.agent.url, settings.get("base_url"), settings.get("judge_base_url")]
    form += [(COPIED, address) for address in addresses if address]
    for name, field in fields.BY_SETTING.items():
        if name in settings and not field.variable:
            form.append((field.name, field.text_for(settings[name])))
    return form


def _recorded_settings(plan: Plan) -> dict[str, Any]:
    settings = plan.config.model_dump(exclude_defaults=True) | (plan.agent.bundled or {})
    if plan.judge:
        # The model is always named, or a later default could take its place.
        judge = plan.judge.model_dump(exclude_defaults=True) | {"model": plan.judge.model}
        settings |= {plan.judge.prefix + name: value for name, value in judge.items()}
        settings["auto_judge"] = True
    return settings
