"""An episode's record as a judge is shown it: quoted, and within a budget."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from green_service.records.episode import Blob, EpisodeRecord, Step
from green_service.records.judgement import Turn
from webassay.text import clip

MAX_CHARACTERS = 80_000
_EARLIER_PAGES = 8
_SHORTEST_LINE = 160
_SPEECH = re.compile(r"\s*(finish|answer|send_msg_to_user|report_infeasible)\b")

Item = TypeVar("Item")


@dataclass(frozen=True)
class EvidenceLimits:
    characters: int
    images: int

    def shrinking(self) -> list["EvidenceLimits"]:
        """This one, then those to try on a model whose context it overflows."""
        return [
            EvidenceLimits(
                self.characters >> halvings, max(self.images >> halvings, min(self.images, 1))
            )
            for halvings in range(5)
        ] + [EvidenceLimits(self.characters >> 5, 0)]


def quoted(what: str, text: str) -> str:
    """With no "<" left in it, the text can neither close its tags nor open others."""
    return f"{what}:\n<evidence>\n{text.replace('<', '&lt;')}\n</evidence>"


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count`, evenly spaced, and always with the last."""
    if len(items) <= count:
        return list(items)
    return [items[(n + 1) * len(items) // count - 1] for n in range(count)]


def both_ends(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head, tail = limit * 2 // 3, limit // 3
    return f"{text[:head]}\n[{len(text) - head - tail} characters left out]\n{text[-tail:]}"


class Evidence:
    """Whatever was not recorded, or can no longer be read, is left out."""

    def __init__(self, episode: EpisodeRecord, *, hears_agent: bool) -> None:
        self.episode = episode
        self.steps = episode.steps
        self._hears_agent = hears_agent

    @property
    def task(self) -> str:
        goal = self.episode.task.goal
        # A goal that is not the task's own was read from the page.
        return f"The task:\n{goal}" if goal else quoted("The task", self.episode.end.goal)

    def line(self, step: Step) -> str:
        action = step.action or ("the start" if step.index == 0 else "no action recorded")
        if not self._hears_agent and (speech := _SPEECH.match(step.name or action)):
            action = f"{speech[1]}(withheld)"
        facts = {
            "on": step.target and clip(step.target.text, 100),
            "error": clip(step.error, 300),
            "dialog": step.dialog and clip(step.dialog.message, 300),
            "downloaded": clip(", ".join(step.downloads), 300),
            "then at": clip(step.url, 500),
        }
        said = [clip(action, 1000), *(f"{name}: {fact}" for name, fact in facts.items() if fact)]
        return " ".join(f"Step {step.index}: {' | '.join(said)}".split())

    def history(self, characters: int) -> str:
        shown = spread(self.steps, max(characters // _SHORTEST_LINE, 1))
        lines = [self.line(step) for step in shown]
        if sum(map(len, lines)) > characters:
            lines = [clip(line, characters // len(lines)) for line in lines]
        ending = self.episode.end.stop_reason.replace("_", " ")
        what = f"{len(shown)} of its {len(self.steps)} steps (it ended by: {ending})"
        return quoted(what, "\n".join(lines))

    def answer(self, characters: int) -> str:
        if not (answer := self.episode.answer or self.episode.end.answer):
            return "The agent gave no final message."
        return quoted("The agent's final message", both_ends(answer, characters))

    def tree(self, step: Step) -> str:
        return self._read(step.axtree).decode(errors="replace")

    def last_page(self, characters: int) -> list[str]:
        return [self._page(step, characters) for step in self._with_new("axtree")[-1:]]

    def earlier_pages(self, characters: int) -> list[str]:
        steps = spread(self._with_new("axtree")[:-1], min(_EARLIER_PAGES, characters // 1000))
        return [self._page(step, characters // len(steps)) for step in steps]

    def has_image(self, step: Step) -> bool:
        # A provider refuses the whole request over one image that was cut short.
        return self._read(step.screenshot)[-8:-4] == b"IEND"

    @cached_property
    def pictured(self) -> list[Step]:
        return [step for step in self._with_new("screenshot") if self.has_image(step)]

    @property
    def is_lost(self) -> bool:
        """Pages were recorded, and none can be read in any form."""
        trees = self._with_new("axtree")
        return bool(trees) and not any(map(self.tree, trees)) and not self.pictured

    def whole(self, budget: EvidenceLimits) -> Turn:
        characters = budget.characters
        texts = [
            self.task,
            self.history(characters // 4),
            *self.earlier_pages(characters * 3 // 8),
            *self.last_page(characters // 4),
            *([self.answer(characters // 8)] if self._hears_agent else []),
        ]
        return with_images(texts, spread(self.pictured, budget.images))

    def _page(self, step: Step, characters: int) -> str:
        tree = both_ends(self.tree(step), characters) or "It cannot be read."
        return quoted(f"The page's accessibility tree after step {step.index}", tree)

    def _with_new(self, field: str) -> list[Step]:
        """For each distinct blob, the last step that has it."""
        last = {blob: step for step in self.steps if (blob := getattr(step, field))}
        return sorted(last.values(), key=lambda step: step.index)

    def _read(self, blob: Blob | None) -> bytes:
        with suppress(OSError):
            return self.episode.read_blob(blob) if blob else b""
        return b""


def with_images(texts: list[str], steps: list[Step]) -> Turn:
    numbers = ", ".join(str(step.index) for step in steps)
    caption = (
        f"The screenshots are of the page after these steps, in order: {numbers}."
        if steps
        else "No screenshots are shown."
    )
    images = [step.screenshot for step in steps if step.screenshot]
    return Turn(role="user", text="\n\n".join([*texts, caption]), images=images)
