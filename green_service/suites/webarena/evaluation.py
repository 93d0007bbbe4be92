"""Translates the `eval` of a task in WebArena's format into checks."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from green_service.suites.webarena.checks.answers import NO_ANSWER
from green_service.tasks.entries import Fields


class Answers(BaseModel):
    """What the agent's answer must be, hold or mean."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    exact_match: str | None = None
    must_include: list[str] | None = None
    fuzzy_match: str | list[str] | None = None


def _named(answers: Any) -> Any:
    """WebArena's examples still give a bare list of texts."""
    return {"must_include": answers} if isinstance(answers, list) else answers


class Evaluation(BaseModel):
    """A task's `eval`: which evaluators apply, and what each compares with."""

    eval_types: list[Literal["string_match", "url_match", "program_html"]] = Field(min_length=1)
    reference_answers: Annotated[Answers | None, BeforeValidator(_named)] = None
    reference_url: str | None = None
    program_html: list[Fields] | None = None

    @property
    def answers(self) -> Answers:
        return self.reference_answers or Answers()

    def as_checks(self) -> tuple[list[Fields], str | None]:
        """Returns the checks, and the answer that only a judge can compare."""
        checks: list[Fields] = []
        reference = None
        if "string_match" in self.eval_types:
            literal = self.answers.model_dump(exclude={"fuzzy_match"}, exclude_none=True)
            if (fuzzy := self.answers.fuzzy_match) == NO_ANSWER:
                literal = {"exact_match": NO_ANSWER}
            elif fuzzy:
                reference = fuzzy if isinstance(fuzzy, str) else "; ".join(fuzzy)
            if literal or not reference:
                checks.append({"kind": "string_match"} | literal)
        if "url_match" in self.eval_types:
            checks.append({"kind": "final_url_match", "reference_url": self.reference_url})
        if "program_html" in self.eval_types:
            # One check for each target, so that each counts towards partial completion.
            targets = self.program_html or [{}]
            checks += [{"kind": "program_html", "program_html": [target]} for target in targets]
        return checks, reference
