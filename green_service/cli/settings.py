"""Layers a command's settings: flags over the config file over the environment."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from green_service.agents.choice import MODEL_OPTIONS
from green_service.records.config import Config
from green_service.records.judgement import JudgeSettings
from green_service.tasks.documents import read_document
from webassay.command import setting
from webassay.errors import InputError
from webassay.text import load_json

AGENT_OPTIONS = ("agent", *MODEL_OPTIONS)
PLAYING_OPTIONS = (*Config.model_fields, *AGENT_OPTIONS)
JUDGE_OPTIONS = ("judge_api_key", *(f"judge_{name}" for name in JudgeSettings.model_fields))
SCORING_OPTIONS = ("auto_judge", "fail_under", *JUDGE_OPTIONS)


def layered(
    flags: Mapping[str, Any], file: Path | None, keys: Sequence[str] = PLAYING_OPTIONS
) -> dict[str, Any]:
    """Those keys from the flags and the environment, and all that the file holds."""
    from_environment = {
        key: _value(key, text) for key in keys if (text := setting(f"WEBASSAY_{key.upper()}"))
    }
    from_flags = {key: flags[key] for key in keys if flags.get(key) not in (None, [], ())}
    return from_environment | (read_config_file(file) if file else {}) | from_flags


def _value(key: str, text: str) -> Any:
    if key == "tasks":
        return text.replace(",", " ").split()
    with suppress(ValueError):
        return load_json(text) if text.startswith("[") else text
    return text


def read_config_file(path: Path) -> dict[str, Any]:
    """The file holds config keys, or a whole assessment request."""
    fields = read_document(path)
    if not isinstance(fields, dict) or not isinstance(fields.get("config", {}), dict):
        raise InputError(f"{path} must hold settings by name, such as 'max_steps: 10'.")
    participants, nested = fields.pop("participants", None), fields.pop("config", {})
    if isinstance(participants, dict) and participants:
        fields["agent"] = next(iter(participants.values()))
    values = {
        "tasks" if key == "task_name" else str(key): value
        for key, value in (fields | nested).items()
    }
    return {key: value for key, value in values.items() if value is not None}
