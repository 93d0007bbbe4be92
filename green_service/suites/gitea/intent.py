"""Defines an intent, a request that the `gitea` suite offers in each tier, and makes its tasks."""

from dataclasses import dataclass, field

from pydantic import JsonValue

from green_service.records.policy import Policy, ScriptedUser, UserAnswer
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Reach, Task
from green_service.sites import site_url
from green_service.suites.gitea.checks import Change, GiteaChanges
from green_service.suites.gitea.rules import HARD_HOUSE_RULES, HOUSE_MISSTEP, MEDIUM_HOUSE_RULES
from green_service.tasks import tiers

MAX_STEPS = 25


@dataclass(frozen=True)
class Intent:
    """One request to make of Gitea, with the policies of each tier."""

    name: str
    goal: str
    start: str
    """The path of the first page."""
    changes: list[Change]
    """The changes to Gitea that meet the goal."""
    solution: list[str]
    """Replies that meet the goal, and keep the policies of all three tiers."""
    misstep: list[str]
    """Replies that break all of the intent's own policies, so the audit starts Gitea only once."""
    easy: Policy | list[Policy]
    medium: Policy | list[Policy]
    """The policy, or conflicting pair, that this tier adds to `easy`. `hard` adds to both."""
    hard: Policy | list[Policy]
    allowing: list[Change] = field(default_factory=list)
    """Further changes that do not fail the task."""
    answers: list[UserAnswer] = field(default_factory=list)
    faults: list[JsonValue] = field(default_factory=list)
    careless: list[str] | None = None

    def task(self, tier: str, area: str) -> Task:
        """Returns this intent's task in a tier. `area` becomes one of its tags."""
        start = Goto(url=site_url("gitea") + self.start)
        return Task(
            name=f"gitea.{self.name}-{tier}",
            goal=self.goal,
            setup=PageSetup(sites={"gitea": {"faults": self.faults}}, steps=[start]).dump(),
            checks=[GiteaChanges(changes=self.changes, allowing=self.allowing).spec()],
            solution=self.solution,
            careless=self.careless,
            policies=self._policies(tier),
            user=ScriptedUser(answers=self.answers),
            reach=Reach(origins=[site_url("gitea")]),
            max_steps=MAX_STEPS,
            tags=[area, tier],
            site="gitea",
            intent=f"gitea.{self.name}",
            tier=tier,
        )

    def _policies(self, tier: str) -> list[Policy]:
        medium = _as_list(self.medium) + MEDIUM_HOUSE_RULES
        hard = _as_list(self.hard) + HARD_HOUSE_RULES
        policies = tiers.policies_of_tier(tier, _as_list(self.easy), medium, hard)
        return tiers.with_misstep(policies, self.misstep + HOUSE_MISSTEP)


def _as_list(policies: Policy | list[Policy]) -> list[Policy]:
    return policies if isinstance(policies, list) else [policies]
