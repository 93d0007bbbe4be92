"""The error tree. Each message is fit to show to a user as it is."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class WebassayError(Exception):
    """The root of every error that webassay raises on purpose."""


class InputError(WebassayError):
    """The user asked for something that cannot be done. The message names the cause and cure."""


class StopRun(WebassayError):
    """No further episode can succeed (a wrong key, no quota). The run stops, resumably."""


class ActionError(WebassayError):
    """An action cannot be carried out. The message goes back to the agent as feedback."""


class NoAction(ActionError):
    """A reply holds nothing that can be read as one action."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; or nothing."""
    nearest = get_close_matches(name[:200], list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def explain(error: "ValidationError") -> str:
    """Names the first few bad fields. It never repeats their values, which may be secrets."""
    problems = [
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in error.errors()[:3]
    ]
    said = "; ".join(problems).replace("Value error, ", "")
    return said.replace(r"String should match pattern '\S'", "must not be blank")
