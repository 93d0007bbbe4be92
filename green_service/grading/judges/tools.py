"""The tools with which a judge reads an episode's record. They can reach nothing else."""

from math import ceil
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from green_service.grading.judges.evidence import Evidence, EvidenceLimits, quoted
from green_service.records.episode import Step
from webassay.errors import explain
from webassay.text import clip

_STEPS_A_PAGE = 20
_MAX_MATCHES = 30


class Refusal(Exception):
    """A tool cannot do what the judge asked. The message goes back to the judge."""


class RecordReader:
    """Answers a judge's tool calls, and counts how much more it may be shown."""

    def __init__(self, evidence: Evidence, budget: EvidenceLimits) -> None:
        self.evidence = evidence
        self.page_size = budget.characters // 8
        self.images_left = budget.images
        self._characters_left = budget.characters * 2
        self.to_show: list[Step] = []
        """Screenshots that were asked for. A tool's own result cannot hold an image."""

    def step(self, number: int) -> Step:
        """Returns the step with this number. Raises Refusal."""
        if number >= len(self.evidence.steps):
            raise Refusal(f"The steps go from 0 to {len(self.evidence.steps) - 1}.")
        return self.evidence.steps[number]

    def answer(self, name: object, arguments: object) -> str:
        """Returns a tool's result, or the reason why there is none."""
        if not (tool := _TOOLS.get(str(name))):
            return f"There is no such tool. The tools: {', '.join(_TOOLS)}."
        if self._characters_left <= 0:
            return "You have read all that you may. Give your verdict."
        try:
            text = tool.model_validate_json(str(arguments or "{}")).use(self)
        except ValidationError as error:
            return f"Bad arguments. {explain(error)}."
        except Refusal as refusal:
            return str(refusal)
        self._characters_left -= len(text)
        return text


class Tool(BaseModel):
    """The base of the tools, whose fields are their arguments.

    A tool's name, docstring and fields are sent to the judge, so they are part of a versioned
    prompt.
    """

    def use(self, reader: RecordReader) -> str:
        """Returns the tool's result. Raises Refusal."""
        raise NotImplementedError


class ReadSteps(Tool):
    """Up to 20 steps, from `start`: action, error, address and the agent's own reasoning."""

    start: int = Field(0, ge=0)

    def use(self, reader: RecordReader) -> str:
        reader.step(self.start)
        lines: list[str] = []
        for step in reader.evidence.steps[self.start : self.start + _STEPS_A_PAGE]:
            lines.append(reader.evidence.line(step))
            if step.reasoning:
                lines[-1] += f"\n  The agent thought: {clip(step.reasoning, 1000)}"
            if sum(map(len, lines)) > reader.page_size:
                break
        last = self.start + len(lines) - 1
        total = len(reader.evidence.steps) - 1
        return quoted(f"Steps {self.start} to {last}, of 0 to {total}", "\n".join(lines))


class ReadPage(Tool):
    """The accessibility tree of the page after a step. A long one has parts, from 1."""

    step: int = Field(ge=0)
    part: int = Field(1, ge=1)

    def use(self, reader: RecordReader) -> str:
        tree = reader.evidence.tree(reader.step(self.step))
        if not tree:
            raise Refusal("That step has no tree on record.")
        parts = ceil(len(tree) / reader.page_size)
        if self.part > parts:
            raise Refusal(f"Its parts go from 1 to {parts}.")
        text = tree[(self.part - 1) * reader.page_size : self.part * reader.page_size]
        return quoted(f"The page after step {self.step}, part {self.part} of {parts}", text)


class SearchPages(Tool):
    """Where a text occurs in the pages of all steps, in upper or lower case."""

    text: str = Field(min_length=1, max_length=200)

    def use(self, reader: RecordReader) -> str:
        found: dict[str, str] = {}
        for step in reader.evidence.steps:
            tree = reader.evidence.tree(step)
            if (at := tree.lower().find(self.text.lower())) >= 0:
                around = " ".join(tree[max(at - 100, 0) : at + len(self.text) + 100].split())
                found.setdefault(around, f"Step {step.index}, part {at // reader.page_size + 1}")
        if not found:
            raise Refusal("No page holds that text.")
        lines = [f"{place}: {around}" for around, place in found.items()][:_MAX_MATCHES]
        what = f"The first match in {len(lines)} of {len(found)} differing pages"
        return quoted(what, clip("\n".join(lines), reader.page_size))


class ViewScreenshot(Tool):
    """The screenshot of the page after a step."""

    step: int = Field(ge=0)

    def use(self, reader: RecordReader) -> str:
        step = reader.step(self.step)
        if not reader.evidence.has_image(step):
            raise Refusal("That step has no screenshot on record. Read its page.")
        if not reader.images_left:
            raise Refusal("No more screenshots can be shown. Read the page.")
        reader.images_left -= 1
        reader.to_show.append(step)
        return "It follows in the next message."


_TOOLS: dict[str, type[Tool]] = {
    "read_steps": ReadSteps,
    "read_page": ReadPage,
    "search_pages": SearchPages,
    "view_screenshot": ViewScreenshot,
}
DECLARATIONS: list[dict[str, Any]] = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": tool.__doc__,
            "parameters": tool.model_json_schema(),
        },
    }
    for name, tool in _TOOLS.items()
]
