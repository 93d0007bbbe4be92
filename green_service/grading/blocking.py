"""What kept an agent from its task. It is a label, and changes no score."""

import re

from green_service.records.episode import End, StopReason
from green_service.records.judgement import Blocker, Judgement

_MARKER = r"[ \t>#*_`-]*\[CAPTCHA_BLOCKED\]"
_IN_ANSWER = re.compile(f"^{_MARKER}", re.IGNORECASE | re.MULTILINE)
_IN_CALL = re.compile(rf"""(^\w+\((\w+=)?['"]|\\n){_MARKER}""", re.IGNORECASE)
_DEAD_SITE = re.compile(r"net::ERR_|^goto: .*Timeout|answered HTTP 5\d\d|^The site \S+ went down")


def blocker(end: End, judgements: list[Judgement]) -> Blocker | None:
    if end.stop_reason is StopReason.ENVIRONMENT_FAULT:
        return "site_down" if _DEAD_SITE.search(end.detail) else None
    if seen := next((judgement.blocked for judgement in judgements if judgement.blocked), None):
        return seen
    giving_up = end.action_history[-1:] if end.stop_reason is StopReason.INFEASIBLE else []
    if _IN_ANSWER.search(end.answer) or any(map(_IN_CALL.search, giving_up)):
        return "captcha"
    return None
