"""The tools with which a judge pages through a record. They can read that episode, and no more."""

from typing import Any

from pydantic import BaseModel, Field, ValidationError

from green_service.grading.judges.evidence import Evidence, EvidenceLimits, quoted
from green_service.records.episode import Step
from webassay.errors import explain
from webassay.text import clip

_STEPS_A_PAGE = 20
_MAX_MATCHES = 30


class Refusal(Exception):
    """The message goes back to the judge."""


class RecordReader:
    """What one conversation may still be shown."""

    def __init__(self, evidence: Evidence, budget: EvidenceLimits) -> None:
        self.evidence = evidence
        self.page_size = budget.characters // 8
        self.images_left = budget.images
        self._characters_left = budget.characters * 2
        self.to_show: list[Step] = []
        """Screenshots that were asked for. A tool's own result cannot hold an image."""

    def step(self, number: int) -> Step:
        if number >= len(self.evidence.steps):
            raise Refusal(f"The steps go from 0 to {len(self.evidence.steps) - 1}.")
        return self.evidence.steps[number]

    def answer(self, name: object, arguments: object) -> str:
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
    def use(self, desk: RecordReader) -> str:
        raise NotImplementedError


class ReadSteps(Tool):
    """Up to 20 steps, from `start`: action, error, address and the agent's own reasoning."""

    start: int = Field(0, ge=0)

    def use(self, desk: RecordReader) -> str:
        desk.step(self.start)
        lines: list[str] = []
        for step in desk.evidence.steps[self.start : self.start + _STEPS_A_PAGE]:
            thought = f"\n  The agent thought: {clip(step.reasoning, 1000)}" * bool(step.reasoning)
            lines.append(desk.evidence.line(step) + thought)
            if sum(map(len, lines)) > desk.page_size:
                break
        last, total = self.start + len(lines) - 1, len(desk.evidence.steps) - 1
        return quoted(f"Steps {self.start} to {last}, of 0 to {total}", "\n".join(lines))


class ReadPage(Tool):
    """The accessibility tree of the page after a step. A long one has parts, from 1."""

    step: int = Field(ge=0)
    part: int = Field(1, ge=1)

    def use(self, desk: RecordReader) -> str:
        if not (tree := desk.evidence.tree(desk.step(self.step))):
            raise Refusal("That step has no tree on record.")
        if self.part > (parts := -(-len(tree) // desk.page_size)):
            raise Refusal(f"Its parts go from 1 to {parts}.")
        text = tree[(self.part - 1) * desk.page_size : self.part * desk.page_size]
        return quoted(f"The page after step {self.step}, part {self.part} of {parts}", text)


class SearchPages(Tool):
    """Where a text occurs in the pages of all steps, in upper or lower case."""

    text: str = Field(min_length=1, max_length=200)

    def use(self, desk: RecordReader) -> str:
        found: dict[str, str] = {}
        for step in desk.evidence.steps:
            tree = desk.evidence.tree(step)
            if (at := tree.lower().find(self.text.lower())) >= 0:
                around = " ".join(tree[max(at - 100, 0) : at + len(self.text) + 100].split())
                found.setdefault(around, f"Step {step.index}, part {at // desk.page_size + 1}")
        if not found:
            raise Refusal("No page holds that text.")
        lines = [f"{place}: {around}" for around, place in found.items()][:_MAX_MATCHES]
        what = f"The first match in {len(lines)} of {len(found)} differing pages"
        return quoted(what, clip("\n".join(lines), desk.page_size))


class ViewScreenshot(Tool):
    """The screenshot of the page after a step."""

    step: int = Field(ge=0)

    def use(self, desk: RecordReader) -> str:
        if not desk.evidence.has_image(step := desk.step(self.step)):
            raise Refusal("That step has no screenshot on record. Read its page.")
        if not desk.images_left:
            raise Refusal("No more screenshots can be shown. Read the page.")
        desk.images_left -= 1
        desk.to_show.append(step)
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
