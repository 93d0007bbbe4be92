"""The new-run form: from its fields to a command, and from an earlier run to its fields."""

from contextlib import suppress
from pathlib import Path

from starlette.exceptions import HTTPException

from green_service.agents.choice import check_can_play
from green_service.agents.transport import AgentAccess, check_agent_url
from green_service.console import fields, keys, uploads
from green_service.console.context import RequestContext
from green_service.console.fields import Flags
from green_service.records.agent_settings import BUNDLED_AGENTS
from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.records.task import Task
from green_service.runs.planning import plan_episodes
from green_service.runs.task_choice import ADHOC, choose_tasks
from green_service.store.folder import RunFolder
from green_service.tasks.catalogue import Catalogue
from webassay.errors import InputError
from webassay.models.addresses import same_endpoint

ADDRESS = "address"
COPIED = "copied"
"""A hidden field for each address that the form took from an earlier run's folder."""


class Draft(Flags):
    def __init__(self, visit: RequestContext) -> None:
        super().__init__(visit, "run")
        self.names: list[str] = []
        self.episodes = 0
        self._earlier: Plan | None = None
        self._take_tasks()
        self._take_agent()
        self.take([*fields.LIMITS, *fields.MORE])
        self.arguments += [f"--{n.replace('_', '-')}" for n in fields.SWITCHES if visit.typed(n)]
        if visit.typed("auto_judge"):
            self.arguments.append("--auto-judge")
            self.take(fields.JUDGE)
            self._send_key(keys.JUDGE, "judge_base_url", "judge_api_key")
        self.add("out", str(visit.desk.out))
        if not self.mistakes:
            self._count()

    def _take_tasks(self) -> None:
        visit = self._visit
        self.names = visit.ticked("tasks")
        if self.names:
            try:  # The command would take a path as well, and a form must name none.
                visit.desk.catalogue.choose(Config.from_values({"tasks": self.names}))
            except InputError as problem:
                self.mistakes["tasks"] = str(problem)
        try:
            self.names += [str(file) for file in uploads.kept(visit)]
        except InputError as problem:
            self.mistakes["file"] = str(problem)
        self.arguments += self.names
        if run_id := visit.typed("tasks_from"):
            try:
                self._earlier = RunFolder.open(visit.desk.folder(run_id).path).plan
                self.names.append(self._earlier.run_id)
            except (HTTPException, InputError):
                self.mistakes["tasks"] = f"The run {run_id[:80]} can no longer be read."
            self.add("tasks_from", str(visit.desk.out / run_id))
        prompt, start_url = visit.typed("prompt"), visit.typed("start_url")
        if prompt:
            self.names.append(ADHOC)
            self.add("prompt", prompt)
        if start_url:
            self.add("start_url", start_url)
            try:
                choose_tasks(
                    Config(tasks=[ADHOC]), visit.queue.environ, None, [prompt or "?"], [start_url]
                )
            except InputError as problem:
                self.mistakes["start_url"] = str(problem).rpartition("start_url: ")[2]
            if not prompt:
                self.mistakes["prompt"] = "Say what the agent should do there."
        if not self.names and not self.mistakes:
            self.mistakes["tasks"] = "Pick a suite or a task, upload a file, or type a goal."

    def _take_agent(self) -> None:
        agent = self._visit.typed("agent")
        if agent == ADDRESS:
            try:
                check_agent_url(agent := self._visit.typed(ADDRESS), AgentAccess())
            except InputError as problem:
                self.mistakes[ADDRESS] = str(problem)
            self.take([fields.AGENT_TOKEN])
            self._send_key(keys.AGENT, ADDRESS, "agent_token")
        elif agent in self._visit.desk.offered.agents:
            self.add("config", str(self._visit.desk.offered.file))
        elif agent not in BUNDLED_AGENTS:
            self.mistakes["agent"] = "Choose an agent."
        self.add("agent", agent)
        if agent == "model":
            self.take(fields.MODEL)
            self._send_key(keys.MODEL, "base_url", "api_key")

    def _send_key(self, variable: str, address_field: str, key_field: str) -> None:
        """Notes where a key would go. An address that was copied from a plan does not earn one."""
        visit, key = self._visit, keys.KEYS[variable]
        address = visit.typed(address_field) or key.own_address(visit.queue.environ)
        self.addresses[variable] = address
        is_copied = any(same_endpoint(address, copied) for copied in visit.ticked(COPIED))
        refusal = keys.refusal(variable, address, visit.queue.environ)
        if refusal and is_copied and variable not in self.secrets:
            self.mistakes[key_field] = refusal

    def _count(self) -> None:
        field, settings = (
            "tasks",
            {k: v for k, v in self.settings.items() if k in Config.model_fields},
        )
        prompts, urls = self._visit.ticked("prompt"), self._visit.ticked("start_url")
        try:
            config = Config.from_values(settings | {"tasks": self.names})
            tasks = choose_tasks(
                config, self._visit.queue.environ, None, prompts, urls, self._earlier
            )
            field = "seeds"
            self.episodes = len(plan_episodes(config, tasks))
            field = "agent"
            check_can_play({"agent": self._visit.typed("agent")}, tasks, config)
        except InputError as problem:
            self.mistakes[field] = str(problem)

    @property
    def title(self) -> str:
        return ", ".join(Path(name).name for name in self.names)[:200]


def like(folder: RunFolder, catalogue: Catalogue) -> list[tuple[str, str]]:
    """The fields that would start that run again."""
    plan, agent = folder.plan, folder.plan.agent
    values = plan.config.model_dump(exclude_defaults=True) | dict(agent.bundled or {})
    values |= {"agent": ADDRESS, ADDRESS: agent.url} if agent.url else {}
    values |= {"agent": values["name"]} if "name" in values else {}
    values["no_screenshots"] = not plan.config.screenshots
    if plan.judge:
        # The model is always named, or a later default could take its place.
        judge = plan.judge.model_dump(exclude_defaults=True) | {"model": plan.judge.model}
        values |= {"auto_judge": True} | {f"judge_{name}": value for name, value in judge.items()}
    if isinstance(seeds := values.get("seeds"), list):
        values["seeds"] = ",".join(map(str, seeds)) + "," * (len(seeds) == 1)
    offered: list[Task] = []
    with suppress(InputError):
        offered = catalogue.choose(plan.config)
    tasks = [("tasks", name) for name in plan.config.tasks]
    if not offered:
        tasks = [("tasks_from", folder.path.name)]
    addresses = [values.get(name) for name in (ADDRESS, "base_url", "judge_base_url")]
    copied = [(COPIED, str(address)) for address in addresses if address]
    return (
        tasks
        + copied
        + [
            (name, ",".join(value) if isinstance(value, list) else str(value))
            for name, value in values.items()
            if name != "tasks" and value is not False
        ]
    )
