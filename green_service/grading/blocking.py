"""Labels an episode that a CAPTCHA, a bot wall or a dead site blocked. No score depends on it."""

import re

from green_service.records.episode import End, StopReason
from green_service.records.judgement import Blocker, Judgement

# An agent reports a CAPTCHA by starting a line of its last message with this marker.
_MARKER = r"[ \t>#*_`-]*\[CAPTCHA_BLOCKED\]"
_IN_ANSWER = re.compile(f"^{_MARKER}", re.IGNORECASE | re.MULTILINE)
_IN_CALL = re.compile(rf"""(^\w+\((\w+=)?['"]|\\n){_MARKER}""", re.IGNORECASE)


def blocker(end: End, judgements: list[Judgement]) -> Blocker | None:
    """Returns what blocked the agent, by the record, a judge or the agent's own marker."""
    if end.stop_reason is StopReason.ENVIRONMENT_FAULT:
        return "site_down" if end.site_down else None
    for judgement in judgements:
        if judgement.blocked:
            return judgement.blocked
    giving_up = end.action_history[-1:] if end.stop_reason is StopReason.INFEASIBLE else []
    if _IN_ANSWER.search(end.answer) or any(map(_IN_CALL.search, giving_up)):
        return "captcha"
    return None
