"""The credentials that let a task into a private site. None is written to a run's folder."""

import re
from collections.abc import Mapping
from typing import Literal, Self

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
        return set(_VARIABLE.findall(self.model_dump_json()))

    def resolved(self, environ: Mapping[str, str]) -> Self:
        """Returns a copy with the variables filled in. Raises InputError."""
        check_may_read(self.variables, environ)
        for name in sorted(self.variables):
            if not environ.get(name):
                raise InputError(
                    f"it needs the environment variable {name}. Set it, or add it to .env."
                )
        access = self.model_validate(_expanded(self.model_dump(), environ))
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


def _expanded(value: object, environ: Mapping[str, str]) -> object:
    if isinstance(value, dict):
        return {key: _expanded(item, environ) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, environ) for item in value]
    return _VARIABLE.sub(lambda name: environ[name[1]], value) if isinstance(value, str) else value
