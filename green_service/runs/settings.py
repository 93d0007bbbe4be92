"""Lists all of a run's settings, and reads them from flags, a settings file and variables."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from green_service.records.agent_settings import AgentSettings, names_a_function
from green_service.records.config import Config
from green_service.records.judgement import JudgeSettings
from webassay.errors import InputError, did_you_mean
from webassay.settings import Section, Setting, SettingsGroup, read_variables
from webassay.text import clip, load_json

Values = Mapping[str, Any]
"""Settings by name, as a user gave them. They have not been validated."""

ALLOW_CODE = "allow_code"
"""A key of the operator's settings file. It is no setting, since it is neither asked for nor stored."""
_MAX_WARNINGS = 20


class ScoringSettings(SettingsGroup, coerce_numbers_to_str=True):
    """Says what happens once the episodes have been played."""

    auto_judge: Annotated[
        bool, Setting(Section.JUDGE, "Judge it afterwards", "Judge the run once it has finished.")
    ] = False
    judge_api_key: Annotated[
        str | None,
        Field(max_length=10_000, repr=False),
        Setting(
            Section.JUDGE,
            "Judge's API key",
            "The judge's key.",
            "OPENAI_API_KEY, at its own endpoint",
            is_secret=True,
        ),
    ] = None
    fail_under: Annotated[
        float | None,
        Field(ge=0, le=100),
        Setting(Section.JUDGE, "Least pass rate", "Exit with 1 below this pass rate (0 to 100)."),
    ] = None


SETTINGS = (
    Config.settings()
    | AgentSettings.settings()
    | JudgeSettings.settings()
    | ScoringSettings.settings()
)
"""Every setting of a run, by name."""

TASK_FILTERS = ("task_ids", "exclude", "tag", "site", "split", "limit")
JUDGE_SETTINGS = (*JudgeSettings.settings(), "judge_api_key")
RESUME_SETTINGS = (
    *("agent", "agent_token", "base_url", "concurrency", "max_tokens", "max_cost"),
    *("judge_model", "judge_base_url", "judge_api_key"),
)
"""What a resume may change. The rest is fixed by the plan."""


def read_settings(flags: Values, file: Path | None, names: Collection[str]) -> dict[str, Any]:
    """Returns the flags, over the file's settings, over the variables of the named settings."""
    from_file = read_settings_file(file) if file else {}
    variables = {name: _decode(name, text) for name, text in read_variables(names).items()}
    return variables | from_file | given(flags)


def given(values: Values) -> dict[str, Any]:
    """Returns the values that are set, with `task_name` under its usual name."""
    return {
        "tasks" if name == "task_name" else str(name): value
        for name, value in values.items()
        if value is not None
    }


def unknown_settings(values: Values, known: Collection[str]) -> list[str]:
    """Returns the name of each unknown setting, quoted, with the nearest known one."""
    unknown = [name for name in values if name not in known]
    return [f"{clip(name, 80)!r}.{did_you_mean(name, known)}" for name in unknown[:_MAX_WARNINGS]]


def ignored_warnings(values: Values, known: Collection[str]) -> list[str]:
    """Returns a warning for each unknown setting."""
    return [f"Ignored the unknown config key {name}" for name in unknown_settings(values, known)]


def read_settings_file(path: Path) -> dict[str, Any]:
    """Reads a file that holds settings by name, or a whole assessment request."""
    from green_service.tasks.documents import read_document

    fields = read_document(path)
    if not isinstance(fields, dict) or not isinstance(fields.get("config", {}), dict):
        raise InputError(f"{path} must hold settings by name, such as 'max_steps: 10'.")
    participants = fields.pop("participants", None)
    if isinstance(participants, dict) and participants:
        fields["agent"] = next(iter(participants.values()))
    nested = fields.pop("config", {})
    if participants or nested:  # This is a request, and no request can allow code.
        fields.pop(ALLOW_CODE, None)
        nested.pop(ALLOW_CODE, None)
        if names_a_function((fields | nested).get("agent")):
            raise InputError(
                f"{path} is a request, and a request cannot name a function to run. Give it with "
                "--agent."
            )
    return given(fields | nested)


def allows_code(path: Path | None) -> bool:
    """Returns whether the operator's settings file lets task files' `python` checks run."""
    return path is not None and read_settings_file(path).get(ALLOW_CODE) is True


def named_function(flags: Values, path: Path | None) -> str | None:
    """Returns the function agent that the flags or the operator's file name. No variable can."""
    agent = flags.get("agent") or (read_settings_file(path).get("agent") if path else None)
    return str(agent) if names_a_function(agent) else None


def read_command_agents(path: Path | None) -> dict[str, Any]:
    """Returns only the `agents` setting of a file, if there is one."""
    return {"agents": read_settings_file(path).get("agents")} if path else {}


def _decode(name: str, text: str) -> Any:
    if name == "tasks":
        return text.replace(",", " ").split()
    if text.startswith("["):
        with suppress(ValueError):  # It is a glob, then, or its group will refuse it.
            return load_json(text)
    return text
