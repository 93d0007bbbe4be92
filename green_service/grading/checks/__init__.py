"""The registry of checks: those in this package, and those that entry points add."""

import logging
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from green_service.extensions import (
    OWN_PACKAGE,
    Entry,
    Registry,
    entries_in,
    explaining_failure,
    warning_on_failure,
)
from green_service.grading.check import Check
from green_service.grading.hidden_text import note_hidden_text
from green_service.records.episode import EpisodeRecord
from green_service.records.task import Task
from green_service.records.verdict import Verdict
from webassay.errors import InputError

logger = logging.getLogger(__name__)


def _find_checks() -> list[Entry]:
    """Returns an entry for each kind of check. An entry point may hold many, so all are imported."""
    found = []
    for source in [Entry("core", OWN_PACKAGE, __name__), *entries_in("webassay.checks")]:
        subject = f"The checks {source.name!r} of the package {source.package}"
        with warning_on_failure(), explaining_failure(subject, "load"):
            checks = list(_checks_in(pkgutil.resolve_name(source.target)))
            if not checks:
                raise TypeError(f"{source.target} holds no Check that has a default for `kind`")
            for check in checks:
                target = f"{check.__module__}:{check.__qualname__}"
                found.append(Entry(check.model_fields["kind"].default, source.package, target))
    return list(dict.fromkeys(found))


def _checks_in(target: object) -> Iterator[type[Check]]:
    """Yields a check itself, or the checks that a module or a package defines."""
    if isinstance(target, ModuleType):
        for inner in pkgutil.iter_modules(getattr(target, "__path__", [])):
            yield from _checks_in(import_module(f"{target.__name__}.{inner.name}"))
        for value in list(vars(target).values()):
            if isinstance(value, type) and value.__module__ == target.__name__:
                yield from _checks_in(value)
    elif isinstance(target, type) and issubclass(target, Check):
        is_base_class = target.model_fields["kind"].is_required()
        if not is_base_class:
            yield target


CHECKS: Registry[Check] = Registry("check", Check, _find_checks)


def check_from(spec: Mapping[str, Any]) -> Check:
    """Returns the check that a task's stored form describes."""
    return CHECKS.load(spec["kind"]).model_validate(spec)


def checks_of(task: Task) -> list[Check]:
    """Returns every check that a task or its policies use, and each one that those are made of.

    One that is not installed, or not valid, is left out. The preflight and the grading report it.
    """
    checks: list[Check] = []
    for spec in task.all_checks + task.strict_checks:
        with suppress(InputError, ValueError):
            checks += check_from(spec).with_parts()
    return checks


def verdict_on(spec: Mapping[str, Any], episode: EpisodeRecord) -> Verdict:
    """Returns one check's verdict. It is undecided if the check is not installed, or raises."""
    kind = str(spec.get("kind"))
    try:
        check = check_from(spec)
        return note_hidden_text(check.verdict(episode), check, episode)
    except InputError as problem:
        return Verdict(passed=None, reason=str(problem), kind=kind)
    except Exception as error:
        logger.exception("The check %r failed on %s", kind, episode.task.name)
        return Verdict(passed=None, reason=f"the check raised {type(error).__name__}", kind=kind)
