"""Finds the suites, checks and sites that installed packages register as entry points.

webassay's own are found in the same way, from its pyproject.toml.
"""

import logging
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Generic, NamedTuple, TypeVar, cast

from webassay.errors import InputError, WebassayError, did_you_mean
from webassay.text import clip

T = TypeVar("T")
logger = logging.getLogger(__name__)

OWN_PACKAGE = "webassay"


class Entry(NamedTuple):
    """A name that a package has registered."""

    name: str
    package: str
    target: str
    """What the name stands for, as `module:Class`."""


def entries_in(group: str) -> list[Entry]:
    """Returns what the installed packages register in an entry point group. It imports nothing."""
    package_name = cache(lambda distribution: distribution.name)  # Each call parses a file.
    entries = [
        Entry(point.name, package_name(point.dist), point.value.partition("[")[0].replace(" ", ""))
        for point in entry_points(group=group)
    ]
    if not any(entry.package == OWN_PACKAGE for entry in entries):
        raise InputError(
            f"webassay's own entry points ({group}) are missing, so its install is out of date. "
            "In a clone, run: make install (or: pip install -e .)"
        )
    return entries


class Registry(Generic[T]):
    """The classes of one kind, by name. Each is imported when it is first asked for.

    A name of webassay's own cannot be taken over, and a name that two other packages register
    is refused.
    """

    def __init__(self, noun: str, base: type, find_entries: Callable[[], Iterable[Entry]]) -> None:
        self._noun = noun
        self._base = base
        self._find_entries = find_entries
        self._loaded: dict[str, type[T]] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def package_of(self, name: str) -> str:
        """Returns the name of the package that registers this name."""
        return self._entries[name][0].package

    def load(self, name: str) -> type[T]:
        """Returns the class of this name. Raises InputError if it is unknown or unusable."""
        if name not in self._loaded:
            self._loaded[name] = self._import(name)
        return self._loaded[name]

    def _import(self, name: str) -> type[T]:
        if name not in self:
            raise InputError(
                f"No {self._noun} named {name!r} is installed.{did_you_mean(name, self)}"
            )
        entry, *rivals = self._entries[name]
        if rivals:
            raise InputError(
                f"Both {entry.package} and {rivals[0].package} register a {self._noun} named "
                f"{name!r}. Uninstall one, or rename its {self._noun}."
            )
        subject = f"The {self._noun} {name!r} of the package {entry.package}"
        with explaining_failure(subject, "load"):
            found = resolve_name(entry.target)
            if not (isinstance(found, type) and issubclass(found, self._base)):
                raise TypeError(f"{entry.target} is not a subclass of {self._base.__name__}")
        return cast(type[T], found)

    @cached_property
    def _entries(self) -> dict[str, list[Entry]]:
        by_name: dict[str, list[Entry]] = defaultdict(list)
        for entry in sorted(self._find_entries(), key=lambda entry: entry.package != OWN_PACKAGE):
            earlier = by_name[entry.name]
            if earlier and earlier[0].package == OWN_PACKAGE:
                logger.warning(
                    "Ignored the %s %r of the package %s: webassay has one of that name.",
                    self._noun,
                    entry.name,
                    entry.package,
                )
            else:
                earlier.append(entry)
        return dict(by_name)


@contextmanager
def explaining_failure(subject: str, doing: str) -> Iterator[None]:
    """Turns a crash in an extension's code into an InputError that names the extension."""
    try:
        yield
    except WebassayError:
        raise
    except (Exception, SystemExit) as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        raise InputError(
            f"{subject} failed to {doing} ({type(error).__name__}: {clip(str(error), 300)}), "
            f"at {where.filename}, line {where.lineno}."
        ) from None


@contextmanager
def warning_on_failure() -> Iterator[None]:
    """Logs an InputError and goes on, so that one broken extension does not stop the others."""
    try:
        yield
    except InputError as problem:
        logger.warning("%s", problem)
