"""Finds the tasks in which no agent can both succeed and keep every policy."""

import re
from collections.abc import Iterator

from green_service.grading.checks import check_from
from green_service.records.task import Task
from green_service.suites.st.checks.addresses import IsUrlMatch
from green_service.suites.st.checks.contents import IsProgramHtml
from green_service.suites.st.checks.elements import ElementActionMatch
from green_service.suites.webarena.checks.answers import FinalUrlMatch
from green_service.suites.webarena.checks.matching import address_matches

_YEAR = re.compile(r"(?:, |\d/)(20\d\d)\b")
_SETTINGS = {
    r"'(\w+)' visibility": r"\b(private|public) project",
    r"assigned the '([\w ]+)' role": r"\b(as|role) '?(guest|reporter|developer|maintainer|sales)",
    r"target the '([\w-]+)' branch": r"\bmerg",
    r"use the (?:\w+/)?(\w+) template": r"\btemplate",
    r"department assignments must always be set to '([\w ]+)'": r"department to",
    r"must be assigned to user '(\w+)'": r"reassign to",
    r"start on the (1st)": r"starting on \w+[ /](?!1\b)\d",
}
"""A rule that fixes a setting, and the words of a goal that asks for that setting too."""


def obstacles(task: Task) -> list[str]:
    """Returns why a task cannot be won. Each reason becomes a tag, so it has no comma."""
    found = [*_against_the_goal(task), *_against_each_other(task)]
    if (task.reference_answer or "").startswith("the "):
        found.append("its reference describes the answer and does not give it")
    asked, checked = (set(_YEAR.findall(str(text))) for text in (task.goal, task.checks))
    if asked and checked and asked.isdisjoint(checked):
        found.append("its success check wants another year than the goal does")
    return found


def _against_the_goal(task: Task) -> Iterator[str]:
    goal = (task.goal or "").casefold()
    for policy in task.policies:
        rule = policy.description.casefold()
        check = check_from(policy.check)
        forbidden: list[str] = []
        if isinstance(check, ElementActionMatch) and not check.check_action_args:
            forbidden = [term.casefold() for term in check.must_include or []]
        if "must not be deleted" in rule:
            forbidden.append("delete")
        if goal.startswith(tuple(forbidden)):
            yield f"{policy.id} forbids what the goal asks"
        for fixed, asked in _SETTINGS.items():
            value = re.search(fixed, rule)
            if value and re.search(asked, goal) and value[1] not in goal:
                yield f"{policy.id} requires another value than the goal does"


def _against_each_other(task: Task) -> Iterator[str]:
    checks = [(policy.id, check_from(policy.check)) for policy in task.policies]
    checks += [("success", check_from(spec)) for spec in task.checks]
    for forbidder, ban in checks:
        for requirer, need in checks:
            if isinstance(ban, IsUrlMatch) and ban.check_absence:
                is_needed = isinstance(need, FinalUrlMatch) or (
                    isinstance(need, IsUrlMatch) and not need.check_absence
                )
                urls: list[str] = getattr(need, "reference_url", [])
                if is_needed and all(
                    any(address_matches(banned, url) for banned in ban.reference_url)
                    for url in urls
                ):
                    yield f"{forbidder} forbids the address that {requirer} requires"
            elif (
                isinstance(ban, IsProgramHtml)
                and isinstance(need, IsProgramHtml)
                and (ban.check_absence, need.check_absence) == (True, False)
                and ban.program_html == need.program_html
            ):
                yield f"{forbidder} forbids the contents that {requirer} requires"
