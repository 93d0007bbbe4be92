"""Reads an assessment request out of an A2A message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from a2a.types import Part

from green_service.records.config import Config
from green_service.runs.settings import ScoringSettings, given, ignored_warnings
from webassay.errors import InputError, did_you_mean
from webassay.text import clip, load_json
from webassay.wire import part_text

EXAMPLE = (
    '{"participants": {"agent": "http://127.0.0.1:8001"}, '
    '"config": {"tasks": ["miniwob.click-test"], "seeds": 2}}'
)
_KEYS = ("participants", "config", "assessment_config")
REQUEST_SETTINGS = (*(name for name in Config.settings() if name != "user_model"), "auto_judge")
"""The settings that a caller may give. Every model that green pays for is the operator's choice."""


@dataclass(frozen=True)
class AssessmentRequest:
    """What a caller has asked for."""

    agent_url: str
    config: Config
    auto_judge: bool
    warnings: list[str]
    agent_token: str | None = field(repr=False)


def read_request(parts: Sequence[Part], bare_config: Mapping[str, Any]) -> AssessmentRequest:
    """Reads a message's parts. `bare_config` is the operator's, for a request with none of its own."""
    fields = _request_fields([text for part in parts if (text := part_text(part).strip())])
    outer = _object(fields, "config")
    values = {
        **_object(fields, "assessment_config"),
        **_object(outer, "assessment_config"),
        **outer,
    }
    values.pop("assessment_config", None)
    token = values.pop("agent_token", None)
    if not isinstance(token, str | None):
        raise InputError("agent_token must be a string.")
    # AgentBeats adds these to every request, however bare.
    is_bare = values.keys() <= {"shard_index", "num_shards", "num_instances"}
    settings = given(bare_config if is_bare else {}) | given(values)
    auto_judge = ScoringSettings.from_values({"auto_judge": settings.get("auto_judge")}).auto_judge
    config = Config.from_values(settings)
    warnings = [_misplaced_warning(key) for key in list(fields)[:20] if key not in _KEYS]
    warnings += ignored_warnings(settings, REQUEST_SETTINGS)
    return AssessmentRequest(_participant(fields), config, auto_judge, warnings, token)


def _misplaced_warning(key: str) -> str:
    advice = " It belongs inside 'config'." if key in REQUEST_SETTINGS else did_you_mean(key, _KEYS)
    return f"Ignored the unknown request key {clip(key, 80)!r}.{advice}"


def _request_fields(texts: list[str]) -> dict[str, Any]:
    """Returns the first part that is JSON, or that is AgentBeats' older message with tags."""
    problem = "The message is not an assessment request."
    for text in texts:
        if text.startswith("{"):
            try:
                return dict(load_json(text))
            except ValueError as error:
                problem = f"The request is not valid JSON: {error}."
        elif urls := _tagged(text, "white_agent_url"):
            return {"participants": dict(enumerate(urls)), "config": _kickoff_config(text)}
    raise InputError(problem)


def _tagged(text: str, tag: str) -> list[str]:
    """Returns the text inside each such tag. A regular expression could take quadratic time."""
    pieces = (piece.partition(f"</{tag}>") for piece in text.split(f"<{tag}>")[1:])
    return [inside.strip() for inside, closer, _ in pieces if closer]


def _kickoff_config(text: str) -> Any:
    try:
        return load_json(next(iter(_tagged(text, "env_config")), "{}"))
    except ValueError as error:
        raise InputError(f"<env_config> is not valid JSON: {error}.") from None


def _object(fields: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = fields.get(key)
    if value is not None and not isinstance(value, dict):
        raise InputError(f"{key!r} must be a JSON object.")
    return value or {}


def _participant(fields: Mapping[str, Any]) -> str:
    urls = list(_object(fields, "participants").values())
    if len(urls) != 1:
        raise InputError(
            f"The request names {len(urls) or 'no'} participants. "
            "It needs exactly one, under any role name: the agent to evaluate."
        )
    if not isinstance(urls[0], str) or len(urls[0]) > 2000:
        raise InputError("The participant must be the agent's address, of at most 2000 characters.")
    return urls[0].strip()
