"""Fills in the new-run form from an earlier run, and says what cannot be copied."""

from pathlib import Path
from typing import Any

from green_service.console import fields, uploads
from green_service.console.context import ConsoleState
from green_service.console.new_run import ADDRESS, COPIED
from green_service.console.uploads import Upload
from green_service.records.agent_settings import BUNDLED_AGENTS
from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Task
from green_service.runs.task_choice import ADHOC
from green_service.store.folder import RunFolder
from webassay.errors import InputError

FormValues = list[tuple[str, str]]


class FormLike:
    """The form's `values` that would start a run again, and `notices` of where they fall short."""

    def __init__(self, folder: RunFolder, console: ConsoleState) -> None:
        self._plan = folder.plan
        self._console = console
        self.values: FormValues = []
        self.notices: list[str] = []
        settings = _recorded_settings(folder.plan)
        self._copy_tasks(folder.path.name)
        self._copy_agent(settings)
        self._copy_settings(settings)

    def _copy_tasks(self, run_id: str) -> None:
        if chosen := self._tasks_as_chosen():
            self.values += chosen
            return
        self.values.append(("tasks_from", run_id))
        if self._plan.config.num_shards > 1:
            self.notices.append(
                "That run is one shard, and holds only the tasks that it played. The shard "
                "settings, under More settings, would divide those again."
            )

    def _tasks_as_chosen(self) -> FormValues | None:
        """Returns the suites, the upload and the typed goal, or None if only the plan has the tasks."""
        typed = self._plan.tasks_by_name.get(ADHOC)
        has_vars = any(task.given_vars for task in self._plan.tasks)
        values: FormValues = []
        # The form has no field for --storage-state or --var, whose effects only the plan holds.
        for name in self._plan.config.tasks:
            upload = self._upload_at(Path(name))
            if name == ADHOC and typed and not typed.setup.get("storage_state"):
                values += _typed_task(typed)
            elif upload and not has_vars and uploads.CHOSEN not in dict(values):
                values.append((uploads.CHOSEN, upload.name))
            elif self._is_in_catalogue(name):
                values.append(("tasks", name))
            else:
                return None
        return values

    def _upload_at(self, path: Path) -> Upload | None:
        upload = Upload.named(self._console.out, f"{path.parent.name}/{path.name}")
        return upload if upload.file == path and path.is_file() else None

    def _is_in_catalogue(self, name: str) -> bool:
        try:
            self._console.catalogue.choose(Config(tasks=[name]))
        except InputError:
            return False
        return True

    def _copy_agent(self, settings: dict[str, Any]) -> None:
        agent = self._plan.agent
        name = settings.get("name") or settings.get("agent")  # A command agent has a `name`.
        if agent.url:
            self.values += [("agent", ADDRESS), (ADDRESS, agent.url)]
        elif name in BUNDLED_AGENTS or name in self._console.command_agents.by_name:
            self.values.append(("agent", str(name)))
        else:
            self.notices.append(
                f"That run's agent, {agent.profile.name}, is a function, a program or a command "
                "that this console does not offer. Choose another."
            )
        addresses = [agent.url, settings.get("base_url"), settings.get("judge_base_url")]
        self.values += [(COPIED, address) for address in addresses if address]

    def _copy_settings(self, settings: dict[str, Any]) -> None:
        for name, field in fields.BY_SETTING.items():
            if name in settings and not field.variable:
                self.values.append((field.name, field.text_for(settings[name])))
        profile = self._plan.agent.profile
        for name, card_asks in (("drive", profile.drive), ("mcp", profile.mcp)):
            if card_asks and not settings.get(name):
                self.notices.append(
                    f"That run had “{fields.BY_SETTING[name].label}” turned off, although the "
                    "agent's card asks for it. The form cannot turn it off."
                )


def _typed_task(task: Task) -> FormValues:
    steps = PageSetup.model_validate(task.setup).steps
    start = [("start_url", step.url) for step in steps[:1] if isinstance(step, Goto)]
    return [("prompt", task.goal or ""), *start]


def _recorded_settings(plan: Plan) -> dict[str, Any]:
    settings = plan.config.model_dump(exclude_defaults=True) | (plan.agent.bundled or {})
    if plan.judge:
        # The model is always named, or a later default could take its place.
        judge = plan.judge.model_dump(exclude_defaults=True) | {"model": plan.judge.model}
        settings |= {plan.judge.prefix + name: value for name, value in judge.items()}
        settings["auto_judge"] = True
    return settings
