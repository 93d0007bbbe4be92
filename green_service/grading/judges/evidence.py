"""Turns an episode's record into quoted text and screenshots for a judge, within a budget."""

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
    """How much text, and how many screenshots, a judge may be shown."""

    characters: int
    images: int

    def shrinking(self) -> list["EvidenceLimits"]:
        """Returns these limits, then smaller ones to try if the model's context overflows."""
        fewest_images = min(self.images, 1)
        halved = [
            EvidenceLimits(self.characters // part, max(self.images // part, fewest_images))
            for part in (1, 2, 4, 8, 16)
        ]
        return [*halved, EvidenceLimits(self.characters // 32, 0)]


def quoted(what: str, text: str) -> str:
    """Returns untrusted text inside evidence tags, under the heading `what`.

    With no "<" left in it, the text can neither close its tags nor open others.
    """
    return f"{what}:\n<evidence>\n{text.replace('<', '&lt;')}\n</evidence>"


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Returns at most `count` of the items, evenly spaced, and always with the last."""
    if len(items) <= count:
        return list(items)
    return [items[(n + 1) * len(items) // count - 1] for n in range(count)]


def both_ends(text: str, limit: int) -> str:
    """Returns the text, with its middle left out if it is over the limit."""
    if len(text) <= limit:
        return text
    head = limit * 2 // 3
    tail = limit // 3
    return f"{text[:head]}\n[{len(text) - head - tail} characters left out]\n{text[-tail:]}"


class Evidence:
    """The parts of an episode's record, each as a judge is shown it.

    What was not recorded, or can no longer be read, is left out. Without `shows_messages`, what the
    agent said to the user is withheld.
    """

    def __init__(self, episode: EpisodeRecord, *, shows_messages: bool) -> None:
        self.episode = episode
        self.steps = episode.steps
        self._shows_messages = shows_messages

    @property
    def task(self) -> str:
        goal = self.episode.task.goal
        # A goal that is not the task's own was read from the page.
        return f"The task:\n{goal}" if goal else quoted("The task", self.episode.end.goal)

    def line(self, step: Step) -> str:
        """Returns one line on a step: its action, and what came of it."""
        action = step.action or ("the start" if step.index == 0 else "no action recorded")
        speech = _SPEECH.match(step.name or action)
        if speech and not self._shows_messages:
            action = f"{speech[1]}(withheld)"
        facts = {
            "on": step.target and clip(step.target.text, 100),
            "error": clip(step.error, 300),
            "dialog": step.dialog and clip(step.dialog.message, 300),
            "downloaded": clip(", ".join(step.downloads), 300),
            "read": step.download_text and clip(step.download_text.text, 1000),
            "then at": clip(step.url, 500),
        }
        said = [clip(action, 1000), *(f"{name}: {fact}" for name, fact in facts.items() if fact)]
        return " ".join(f"Step {step.index}: {' | '.join(said)}".split())

    def history(self, characters: int) -> str:
        """Returns a line for each step, or for as many as fit."""
        shown = spread(self.steps, max(characters // _SHORTEST_LINE, 1))
        lines = [self.line(step) for step in shown]
        if sum(map(len, lines)) > characters:
            lines = [clip(line, characters // len(lines)) for line in lines]
        ending = self.episode.end.stop_reason.replace("_", " ")
        what = f"{len(shown)} of its {len(self.steps)} steps (it ended by: {ending})"
        return quoted(what, "\n".join(lines))

    def answer(self, characters: int) -> str:
        """Returns the agent's final message."""
        answer = self.episode.answer or self.episode.end.answer
        if not answer:
            return "The agent gave no final message."
        return quoted("The agent's final message", both_ends(answer, characters))

    def tree(self, step: Step) -> str:
        """Returns the accessibility tree of the page after a step, unquoted."""
        return self._read(step.axtree).decode(errors="replace")

    def last_page(self, characters: int) -> list[str]:
        """Returns the last page's tree, if any was recorded."""
        return [self._page(step, characters) for step in self._distinct("axtree")[-1:]]

    def earlier_pages(self, characters: int) -> list[str]:
        """Returns the trees of a few pages before the last, evenly spaced."""
        steps = spread(self._distinct("axtree")[:-1], min(_EARLIER_PAGES, characters // 1000))
        return [self._page(step, characters // len(steps)) for step in steps]

    def has_image(self, step: Step) -> bool:
        """Returns whether the step has a whole screenshot."""
        # A provider refuses the whole request over one image that was cut short.
        return self._read(step.screenshot)[-8:-4] == b"IEND"

    @cached_property
    def steps_with_images(self) -> list[Step]:
        """One step for each distinct screenshot that is whole."""
        return [step for step in self._distinct("screenshot") if self.has_image(step)]

    @property
    def is_lost(self) -> bool:
        """Whether pages were recorded, and none can be read in any form."""
        trees = self._distinct("axtree")
        return bool(trees) and not any(map(self.tree, trees)) and not self.steps_with_images

    def whole(self, budget: EvidenceLimits) -> Turn:
        """Returns one message with all of the evidence that fits in the budget."""
        characters = budget.characters
        texts = [
            self.task,
            self.history(characters // 4),
            *self.earlier_pages(characters * 3 // 8),
            *self.last_page(characters // 4),
        ]
        if self._shows_messages:
            texts.append(self.answer(characters // 8))
        return with_images(texts, spread(self.steps_with_images, budget.images))

    def _page(self, step: Step, characters: int) -> str:
        tree = both_ends(self.tree(step), characters) or "It cannot be read."
        return quoted(f"The page's accessibility tree after step {step.index}", tree)

    def _distinct(self, field: str) -> list[Step]:
        """Returns, for each distinct blob in that field of the steps, the last step that has it."""
        last = {blob: step for step in self.steps if (blob := getattr(step, field))}
        return sorted(last.values(), key=lambda step: step.index)

    def _read(self, blob: Blob | None) -> bytes:
        with suppress(OSError):
            return self.episode.read_blob(blob) if blob else b""
        return b""


def with_images(texts: list[str], steps: list[Step]) -> Turn:
    """Returns a message with these texts, and the screenshots of these steps."""
    numbers = ", ".join(str(step.index) for step in steps)
    caption = "No screenshots are shown."
    if steps:
        caption = f"The screenshots are of the page after these steps, in order: {numbers}."
    images = [step.screenshot for step in steps if step.screenshot]
    return Turn(role="user", text="\n\n".join([*texts, caption]), images=images)
