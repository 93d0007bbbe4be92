"""A check on how Gitea's database was left. A change that was not asked for fails it."""

import json
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from green_service.grading.check import Check
from green_service.records.episode import EpisodeRecord
from green_service.records.verdict import Verdict

_PROBE = "site:gitea"

Change = Annotated[dict[str, JsonValue], Field(min_length=1)]
"""Some of a change's fields. A text is a glob, in which case and spacing do not count."""


class GiteaChanges(Check):
    """Passes when Gitea differs from its seed by each of these changes, once, and by no other."""

    kind: Literal["gitea_changes"] = "gitea_changes"
    changes: list[Change]
    allowing: list[Change] = Field(default=[])
    """Further changes that do not fail the check."""

    def probes(self) -> list[str]:
        return [_PROBE]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        unmatched = list(episode.probe(_PROBE)["changes"])
        missing = []
        for wanted in self.changes:
            made = next((change for change in unmatched if _matches(change, wanted)), None)
            if made:
                unmatched.remove(made)
            else:
                missing.append(wanted)
        unwanted = [
            c for c in unmatched if not any(_matches(c, allowed) for allowed in self.allowing)
        ]
        if not (missing or unwanted):
            return Verdict.of(True, "Gitea has the wanted changes, and no others")
        reason = "; ".join(
            f"{what}: {json.dumps(changes, ensure_ascii=False)}"
            for what, changes in (("not done", missing), ("not asked for", unwanted))
            if changes
        )
        score = (len(self.changes) - len(missing)) / (len(self.changes) + len(unwanted))
        return Verdict(passed=False, score=score, reason=reason)


def _matches(change: Mapping[str, Any], wanted: Change) -> bool:
    """Returns whether a change has every field of the pattern `wanted`."""
    return all(
        fnmatchcase(_normalise(change[key]), _normalise(value))
        if isinstance(value, str) and isinstance(change.get(key), str)
        else change.get(key) == value
        for key, value in wanted.items()
    )


def _normalise(text: str) -> str:
    return " ".join(text.casefold().split())
