"""Reads the policies of a task in the native format."""

from collections import Counter
from typing import Any

from green_service.records.policy import Policy
from green_service.tasks.formats.calls import read_checks
from webassay.errors import explain
from webassay.replies import read_reply

MAX_POLICIES = 50


def read_policies(given: list[dict[str, Any]]) -> list[Policy]:
    """Returns a task's policies. Raises ValueError, which names the policy."""
    policies = []
    for number, fields in enumerate(given, start=1):
        fields = {"id": f"P{number}"} | fields
        try:
            if len(checks := read_checks(fields.get("check"), "check")) != 1:
                raise ValueError("check: a policy needs exactly one. Join several with 'all'")
            policies.append(Policy.model_validate(fields | {"check": checks[0]}))
            check_script(policies[-1].misstep, "misstep")
        except ValueError as error:
            raise ValueError(f"policy {fields['id']!r}: {explain(error)}") from None
    for id, count in Counter(policy.id for policy in policies).items():
        if count > 1:
            raise ValueError(f"policy {id!r}: its id is given {count} times")
    for policy in policies:
        sources = {other.source for other in policies if other.conflict == policy.conflict}
        if policy.conflict and len(sources) < 2:
            raise ValueError(
                f"policy {policy.id!r}: conflict: no policy from another source has the label "
                f"{policy.conflict!r}, so there is no winner"
            )
    return policies


def check_script(replies: list[str] | None, field: str) -> None:
    """Raises ValueError if one of a script's replies cannot be read as an action."""
    for index, reply in enumerate(replies or []):
        reading = read_reply(reply)
        if not reading.calls:
            raise ValueError(f"{field}.{index}: {reading.problem}")
