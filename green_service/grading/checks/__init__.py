"""Every kind of check. Importing a module here registers the checks in it."""

import logging
import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from green_service.grading.check import Check
from green_service.grading.hidden_text import note_hidden_text
from green_service.records.episode import EpisodeRecord
from green_service.records.verdict import Verdict


@cache
def check_kinds() -> dict[str, type[Check]]:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    for suite in ("gitea", "sheets", "shop"):
        import_module(f"green_service.suites.{suite}.checks")
    return Check.kinds


def check_from(spec: Mapping[str, Any]) -> Check:
    return check_kinds()[spec["kind"]].model_validate(spec)


def verdict_on(spec: Mapping[str, Any], episode: EpisodeRecord) -> Verdict:
    """A check that raises leaves its verdict undecided."""
    try:
        check = check_from(spec)
        return note_hidden_text(check.verdict(episode), check, episode)
    except Exception as error:
        kind = str(spec.get("kind"))
        logging.getLogger(__name__).exception("The check %r failed on %s", kind, episode.task.name)
        return Verdict(passed=None, reason=f"the check raised {type(error).__name__}", kind=kind)
