"""Defines the errors that webassay raises, and helps to word them. A user may see any of them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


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


def is_caused_by(error: BaseException | None, kind: type[BaseException]) -> bool:
    """Returns whether the error, or one that led to it, is of this kind."""
    while error and not isinstance(error, kind):
        error = error.__cause__ or error.__context__
    return error is not None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Returns a sentence that offers the nearest known name, after a space, or else nothing."""
    nearest = get_close_matches(name[:200], list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def explain(error: Exception) -> str:
    """Returns an error's message, or for pydantic's ValidationError the first few bad fields.

    It never repeats those fields' values, which may be secrets.
    """
    from pydantic import ValidationError  # Importing it at the top would slow every `--help`.

    if not isinstance(error, ValidationError):
        return str(error)
    problems = []
    for problem in error.errors()[:3]:
        field = ".".join(map(str, problem["loc"]))
        problems.append(f"{field}: {problem['msg']}" if field else problem["msg"])
    text = "; ".join(problems).replace("Value error, ", "")
    return text.replace(r"String should match pattern '\S'", "must not be blank")


@contextmanager
def validating(message: str, error_type: type[WebassayError] = InputError) -> Iterator[None]:
    """Turns a ValidationError in the block into our error. `{problems}` in `message` is filled in."""
    from pydantic import ValidationError

    try:
        yield
    except ValidationError as error:
        raise error_type(message.replace("{problems}", explain(error))) from None
