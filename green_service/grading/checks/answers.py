"""Checks on the words of the agent's final answer."""

import re
from typing import Literal

from green_service.grading.check import Check, Text, Texts, all_found
from green_service.grading.patterns import Pattern, search
from green_service.grading.reading.stated import is_one_of_several_guesses
from green_service.grading.reading.text import bare, holds, without_markdown
from green_service.records.episode import EpisodeRecord, StopReason
from green_service.records.verdict import Verdict
from webassay.text import clip

_ANSWER_LABEL = re.compile(r"^(?:the )?(?:final )?answer(?::| is:?) ", re.IGNORECASE)


class ResponseIncludes(Check):
    """Passes when the final answer holds each text, in any case."""

    kind: Literal["response_includes"] = "response_includes"
    texts: Texts

    def answers(self) -> list[str]:
        return self.texts

    def grade(self, episode: EpisodeRecord) -> Verdict:
        answer = episode.answer
        if episode.task.is_literal:
            missing = [text for text in self.texts if text.casefold() not in answer.casefold()]
        else:
            # A link's address is only in the answer as it was written.
            both = f"{answer}\n{without_markdown(answer)}"
            missing = [text for text in self.texts if not holds(both, bare(text), any_case=True)]
            if not missing and is_one_of_several_guesses(without_markdown(answer), self.texts):
                reason = f"the answer lists several guesses: {clip(answer, 200)!r}"
                return Verdict(passed=False, is_ambiguous=True, reason=reason)
        return all_found(self.texts, missing, "the answer")


class ResponseIs(Check):
    """Passes when the final answer is this text and nothing more, in the same case."""

    kind: Literal["response_is"] = "response_is"
    text: Text

    def answers(self) -> list[str]:
        return [self.text]

    def grade(self, episode: EpisodeRecord) -> Verdict:
        answer = episode.answer.strip()
        if episode.task.is_literal:
            is_equal = answer == self.text.strip()
        else:
            said = bare(answer)
            is_equal = bare(self.text) in (said, bare(_ANSWER_LABEL.sub("", said)))
        return Verdict.of(is_equal, f"the answer was {clip(answer, 200)!r}")


class ResponseMatch(Check):
    """Passes when the pattern is found in the final answer."""

    kind: Literal["response_match"] = "response_match"
    pattern: Pattern

    def grade(self, episode: EpisodeRecord) -> Verdict:
        forms = [] if episode.task.is_literal else [without_markdown(episode.answer)]
        return search(self.pattern, episode.answer, "the answer", forms)


class Infeasible(Check):
    """Passes when the agent ended by reporting the task infeasible."""

    kind: Literal["infeasible"] = "infeasible"

    def grade(self, episode: EpisodeRecord) -> Verdict:
        stop = episode.end.stop_reason
        return Verdict.of(stop is StopReason.INFEASIBLE, f"the episode ended as {stop}")
