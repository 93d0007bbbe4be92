"""What a queued job is asked to do, and the `webassay` command that does it."""

import shlex
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, field_validator

from green_service.console.kept_plans import KeptPlans
from green_service.records.agent_settings import names_a_function
from green_service.runs.settings import SETTINGS

CONSOLE_FOLDER = ".console"
"""The folder, inside the results folder, that holds the queue, its logs and the uploads."""


def uploads_folder(out: Path) -> Path:
    """Returns the folder that holds the uploaded task files."""
    return out / CONSOLE_FOLDER / "uploads"


def kept_plans(out: Path) -> KeptPlans:
    """Returns the copies of the plans that the queued jobs need."""
    return KeptPlans(out, out / CONSOLE_FOLDER / "plans")


class JobRequest(BaseModel):
    """An action with its settings. A form fills it in, so it has no field for a free-form flag."""

    action: Literal["run", "resume", "rerun", "judge"]
    settings: dict[str, str | bool] = {}
    """By their names in `SETTINGS`, as they were typed. No secret is among them."""
    tasks: list[str] = []
    """Ids, globs or suites."""
    agents_file: Path | None = None
    """The file of command agents that the console was started with. It never comes from a form."""

    # For a new run:
    upload: str = ""
    """A task file, by its name inside the uploads folder."""
    tasks_from: str = ""
    """The id of an earlier run whose tasks are played."""
    prompt: str = ""
    start_url: str = ""

    # For a rerun, or for judging:
    episodes: list[int] = []
    """The indexes of single episodes."""

    # For a rerun:
    only_errors: bool = False

    # For judging, as in `runs.judging.Selection`:
    again: Literal["errors", "all"] | None = None
    rubrics: list[str] = []
    all_tasks: bool = False
    calibrate: bool = False

    @field_validator("settings")
    @classmethod
    def _refuse_unknown_settings(cls, settings: dict[str, str | bool]) -> dict[str, str | bool]:
        if unknown := settings.keys() - SETTINGS.keys():
            raise ValueError(f"there is no setting named {min(unknown)!r}")
        if names_a_function(settings.get("agent")):
            raise ValueError("the console cannot name a function to run")
        return settings

    def command(self, out: Path, run_id: str = "") -> str:
        """Returns the command as a user would type it."""
        return shlex.join(["webassay", *self.arguments(out, run_id)])

    def arguments(self, out: Path, run_id: str) -> list[str]:
        """Returns the command's arguments, for the run with this id in the results folder `out`."""
        words: list[str] = [self.action]
        if self.action == "run":
            words += self.tasks
            if self.upload:
                words.append(str(uploads_folder(out) / self.upload))
        else:
            words.append(str(out / run_id))
            for task in self.tasks:
                # The flag would split an id at a comma. In a glob, "?" matches the comma.
                words += _flag("task", task.replace(",", "?"))
            for index in self.episodes:
                words += _flag("episode", index)
        for name, value in self.settings.items():
            words += _flag(f"no_{name}", True) if value is False else _flag(name, value)
        options = {
            "tasks_from": self.tasks_from and kept_plans(out).folder_with_plan(self.tasks_from),
            "prompt": self.prompt,
            "start_url": self.start_url,
            "errors": self.only_errors,
            "rejudge_errors": self.again == "errors",
            "rejudge_all": self.again == "all",
            "rubrics": ",".join(self.rubrics),
            "all_tasks": self.all_tasks,
            "calibrate": self.calibrate,
            "config": self.agents_file,
            "out": out if self.action == "run" else None,
        }
        for name, option in options.items():
            if option:
                words += _flag(name, option)
        return words


def _flag(name: str, value: object) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is True:
        return [flag]
    # Joined to its flag, a value that starts with a dash cannot be taken for another flag.
    return [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
