"""The credentials that let a task into a private site. None is written to a run's folder."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, Literal, Self
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict

from green_service.records.credentials import check_may_read
from webassay.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)


class BasicAuth(_Strict):
    """A user name and a password for HTTP basic authentication."""

    username: str
    password: str


class ResetRequest(_Strict):
    """A request that is sent before each episode, with the task's headers and basic auth."""

    url: str
    method: Literal["POST", "GET", "PUT", "DELETE"] = "POST"
    headers: dict[str, str] = {}
    body: str = ""


class Secret(_Strict):
    """A value that the agent can type by its placeholder, without ever seeing it."""

    placeholder: str
    """What the agent sees and types."""
    value: str
    hosts: list[str]
    """Globs. The value is typed only on pages of these hosts."""


class Access(_Strict):
    """A task's credentials. Any text in them may name an environment variable, as `${NAME}`."""

    origins: list[str] = []
    """The only ones that get the headers and basic auth."""
    basic_auth: BasicAuth | None = None
    headers: dict[str, str] = {}
    secrets: list[Secret] = []
    reset: ResetRequest | None = None

    @property
    def variables(self) -> set[str]:
        """The names of the environment variables that it uses."""
        return variables_in(self.model_dump())

    def resolved(self, environ: Mapping[str, str]) -> Self:
        """Returns a copy with the variables filled in. Raises InputError."""
        check_variables(self.variables, environ)
        access = self.model_validate(expanded(self.model_dump(), environ))
        reset_headers = access.reset.headers if access.reset else {}
        for name, value in (access.headers | reset_headers).items():
            is_plain_name = re.fullmatch(r"[\w-]+", name, re.ASCII)
            if not (is_plain_name and value.isascii() and value.isprintable()):
                raise InputError(f"its header {name!r} needs a plain name, and one line of ASCII.")
        return access

    def variable_secrets(self, environ: Mapping[str, str]) -> set[str]:
        """Returns the values of its variables that must be hidden.

        A user's name and an address are left out, since hiding those would hide what checks look
        for.
        """
        public = {"basic_auth": {"username"}, "reset": {"url"}}
        return {environ[name] for name in _VARIABLE.findall(self.model_dump_json(exclude=public))}


def variables_in(value: object) -> set[str]:
    """Returns the name in each `${NAME}` of a text, or of the texts in a list or an object."""
    return set(_VARIABLE.findall(json.dumps(value)))


def check_variables(names: Collection[str], environ: Mapping[str, str]) -> None:
    """Raises InputError unless a task may read each of these variables, and each is set."""
    check_may_read(names, environ)
    for name in sorted(names):
        if not environ.get(name):
            raise InputError(
                f"it needs the environment variable {name}. Set it, or add it to .env."
            )


def expanded(value: Any, environ: Mapping[str, str]) -> Any:
    """Returns a text, a list or an object with each `${NAME}` in its texts filled in."""
    if isinstance(value, dict):
        return {key: expanded(item, environ) for key, item in value.items()}
    if isinstance(value, list):
        return [expanded(item, environ) for item in value]
    return _VARIABLE.sub(lambda name: environ[name[1]], value) if isinstance(value, str) else value


def expanded_address(url: str, environ: Mapping[str, str]) -> str:
    """Returns an address with its variables filled in. A password or a query's value is encoded."""

    def value_of(found: re.Match[str]) -> str:
        is_one_value = "?" in url[: found.start()] or url[found.end() :].startswith("@")
        return quote(environ[found[1]], safe="") if is_one_value else environ[found[1]]

    return _VARIABLE.sub(value_of, url)
