"""Form fields that stand for flags. Each is checked by the model that the command itself uses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from green_service.console import keys
from green_service.console.context import RequestContext
from green_service.records.config import Config
from green_service.records.judgement import JudgeSettings
from webassay.models.addresses import storable
from webassay.models.chat import ModelSettings
from webassay.models.defaults import Role, default_model


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str = ""
    """What an empty field means."""
    choices: tuple[str, ...] = ()
    variable: str = ""
    """For a secret, which goes by the environment and is never stored."""


SPENDING = (
    Field("max_cost", "Most cost (USD)", "no limit"),
    Field("max_tokens", "Most tokens", "no limit"),
)
LIMITS = (
    Field("seeds", "Seeds", "1; a list as 3,7; or published"),
    Field("repeats", "Repeats", "1"),
    Field("max_steps", "Most steps", "the task's own"),
    Field("concurrency", "Episodes at once", "two for each core"),
    *SPENDING,
)
MORE = (
    Field("step_timeout", "Seconds for a reply", "120"),
    Field("episode_timeout", "Seconds for an episode", "1800"),
    Field("browser_timeout", "Seconds for the browser", "60"),
    Field("protocol", "Protocol", choices=("", "published")),
    Field("observe", "The agent sees", "as its card asks"),
    Field("actions", "Action subsets", "the task's own"),
    Field("limit", "Only the first N tasks"),
    Field("num_instances", "Only the first N episodes"),
    Field("task_ids", "Only these ids"),
    Field("exclude", "Leave out"),
    Field("tag", "Only these tags"),
    Field("site", "Only these sites"),
    Field("split", "Only these splits"),
)
SWITCHES = {
    "no_screenshots": "Keep no screenshots",
    "drive": "The agent drives the browser",
    "trace": "Keep a Playwright trace",
    "stock_waits": "Sleep as BrowserGym does",
}
MODEL = (
    Field("model_name", "Model", default_model(Role.AGENT)),
    Field("base_url", "Endpoint", "OPENAI_BASE_URL"),
    Field("api_key", "API key", "OPENAI_API_KEY", variable="OPENAI_API_KEY"),
    Field("temperature", "Temperature"),
    Field("reasoning_effort", "Reasoning effort"),
    Field("max_output_tokens", "Most output tokens"),
)
AGENT_TOKEN = Field("agent_token", "Its token, if it has one", variable="WEBASSAY_AGENT_TOKEN")
JUDGE = (
    Field("judge_model", "Judge's model", default_model(Role.JUDGE)),
    Field("judge_base_url", "Judge's endpoint", "OPENAI_BASE_URL"),
    Field("judge_api_key", "Judge's API key", "OPENAI_API_KEY", variable="WEBASSAY_JUDGE_API_KEY"),
    Field("judge_mode", "Judge's mode", choices=("", "single", "agent")),
)
SECRET_NAMES = {field.name for field in (*MODEL, AGENT_TOKEN, *JUDGE) if field.variable}
_MAX_CHARACTERS = 20_000


def judge_fields(visit: RequestContext) -> list[Field]:
    """The judge's fields for a stored run. The hints show the model and endpoint that it recorded."""
    plan = visit.folder.plan
    if not plan.judge:
        return list(JUDGE)
    address = keys.judge_address(plan, visit.queue.environ)
    hints = {"judge_model": plan.judge.model, "judge_base_url": keys.shown(address)}
    return [replace(field, hint=hints.get(field.name, field.hint)) for field in JUDGE]


class Flags:
    """A command line, as fields are added to it."""

    def __init__(self, visit: RequestContext, *arguments: str) -> None:
        self._visit = visit
        self.arguments = list(arguments)
        self.settings: dict[str, Any] = {}
        self.secrets: dict[str, str] = {}
        self.addresses: dict[str, str] = {}
        """Where the key of each variable would go."""
        self.mistakes: dict[str, str] = {}

    def add(self, name: str, value: str) -> None:
        flag = f"--{name.replace('_', '-')}"
        if len(value) > _MAX_CHARACTERS or "\0" in value:
            self.mistakes[name] = f"Give at most {_MAX_CHARACTERS} characters of text."
        self.arguments += [f"{flag}={value}"] if value.startswith("-") else [flag, value]

    def take(self, fields: Iterable[Field]) -> None:
        for field in fields:
            if not (text := self._visit.typed(field.name)):
                continue
            if field.variable:
                self.secrets[field.variable] = text
                if not (text.isascii() and text.isprintable()) or " " in text:
                    self.mistakes[field.name] = "It must be one word of ASCII. Copy it again."
                continue
            is_list = field.name == "seeds" and "," in text
            value: Any = text.replace(",", " ").split() if is_list else text
            if mistake := _mistake(field.name, value):
                self.mistakes[field.name] = mistake
            self.settings[field.name] = value
            for item in value if is_list else [text]:
                self.add("seed" if is_list else field.name, item)


def _may_hold_a_secret(url: str) -> bool:
    try:
        return ("@" in url or "?" in url) and storable(url) != url
    except ValueError:
        return False  # It is no address at all, and is refused as that.


def _mistake(name: str, value: Any) -> str:
    model: type[BaseModel] = Config if name in Config.model_fields else ModelSettings
    if name.endswith("base_url"):
        if _may_hold_a_secret(value):
            return "It may hold a secret, and the queue is stored. Use the key's own field."
        name = "base_url"
    elif name.startswith("judge_"):
        model, name = JudgeSettings, name.removeprefix("judge_")
    try:
        model.model_validate({name: value})
    except ValidationError as error:
        said = error.errors()[0]["msg"].removeprefix("Value error, ").partition(", unable")[0]
        said = re.sub("^(Input should|must)", "It must", said)
        return f"{said[0].upper()}{said[1:]}."
    return ""
