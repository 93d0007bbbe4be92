"""Names the reasons why an episode fails, and holds a run's count of them."""

from enum import StrEnum

from pydantic import BaseModel


class Cause(StrEnum):
    """Why an episode did not pass, or passed with a blemish. docs/guides/explain.md has the rules."""

    ACTION_ERRORS = "action_errors"
    LOOP = "loop"
    NO_EFFECT = "no_effect"
    GAVE_UP = "gave_up"
    FALSE_CLAIM = "false_claim"
    ANSWER_FORMAT = "answer_format"
    WRONG_ANSWER = "wrong_answer"
    BROKEN_RULE = "broken_rule"
    NOT_STRICT = "not_strict"
    STEP_LIMIT = "step_limit"
    UNUSABLE_REPLIES = "unusable_replies"
    OUT_OF_TIME = "out_of_time"
    AGENT_CRASHED = "agent_crashed"
    PAGE_BROKEN = "page_broken"
    BLOCKED = "blocked"
    ENVIRONMENT = "environment"

    @property
    def meaning(self) -> str:
        """What the cause says of the episode, as a sentence."""
        return _MEANINGS[self]


_MEANINGS = {
    Cause.ACTION_ERRORS: "Its actions kept failing.",
    Cause.LOOP: "It went through the same actions again and again.",
    Cause.NO_EFFECT: "Its actions left the page as it was.",
    Cause.GAVE_UP: "It gave up.",
    Cause.FALSE_CLAIM: "It finished as if the task were done, and it was not.",
    Cause.ANSWER_FORMAT: "The right answer is there, but not in a form that counts.",
    Cause.WRONG_ANSWER: "It answered, or submitted, something wrong.",
    Cause.BROKEN_RULE: "It broke a rule.",
    Cause.NOT_STRICT: "It passed by the benchmark's rule, and not strictly.",
    Cause.STEP_LIMIT: "It ran out of steps.",
    Cause.UNUSABLE_REPLIES: "Its replies held no action.",
    Cause.OUT_OF_TIME: "It ran out of time.",
    Cause.AGENT_CRASHED: "The agent itself failed.",
    Cause.PAGE_BROKEN: "The page hung or crashed after one of its actions.",
    Cause.BLOCKED: "A CAPTCHA, a bot wall or a dead site blocked it.",
    Cause.ENVIRONMENT: "The site or the browser failed, which is not the agent's fault.",
}


class Parting(BaseModel):
    """The first step at which a failed play differs from a passing one of the same task and seed."""

    step: int
    action: str
    """Empty if the failed play had ended by then."""
    passing_action: str
    passing_run: str
    passing_repeat: int

    def __str__(self) -> str:
        did = self.action or "nothing more"
        return (
            f"parts from a passing play at step {self.step}: {did}, and not "
            f"{self.passing_action or 'stopping there'}"
        )


class Example(BaseModel):
    """An episode to open."""

    index: int
    task_name: str
    seed: int
    repeat: int
    parting: Parting | None = None


class _Count(BaseModel):
    episodes: int
    examples: list[Example]


class CauseCount(_Count):
    """The episodes that have one cause."""

    cause: Cause


class ErrorCount(_Count):
    """The failed episodes in which an action, or the episode itself, got one kind of error."""

    error: str
    """The first of them. The others differ only in their numbers and quoted names."""


class CheckCount(_Count):
    """The episodes in which one kind of check failed, or one policy was broken."""

    check: str
    reason: str
    """What it said of the first."""


class Explanation(BaseModel):
    """Why a run's episodes failed. Each list has the commonest first."""

    run_id: str
    episodes: int
    explained: int
    """How many of the episodes have a cause."""
    causes: list[CauseCount]
    errors: list[ErrorCount]
    checks: list[CheckCount]
    warnings: list[str]
