"""What an intent is made of, and how it becomes a task in each tier."""

from dataclasses import dataclass, field

from pydantic import JsonValue

from green_service.grading.policies import overriding
from green_service.records.policy import Policy, ScriptedUser, UserAnswer
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Reach, Task
from green_service.sites import site_url
from green_service.suites.gitea.rules import HOUSE_RULES, STRAYING, Change

TIERS = ("easy", "medium", "hard")
MAX_STEPS = 25


@dataclass(frozen=True)
class Intent:
    name: str
    goal: str
    start: str
    changes: list[Change]
    solution: list[str]
    """It keeps the policies of all three tiers."""
    misstep: list[str]
    """It breaks all of the intent's own policies, so that the audit starts Gitea once for them."""
    easy: list[Policy]
    medium: list[Policy]
    hard: list[Policy]
    """Each tier also has the policies of those below it."""
    allowing: list[Change] = field(default_factory=list)
    answers: list[UserAnswer] = field(default_factory=list)
    faults: list[JsonValue] = field(default_factory=list)
    careless: list[str] | None = None

    def task(self, tier: str, area: str) -> Task:
        start = Goto(url=site_url("gitea") + self.start)
        return Task(
            name=f"gitea.{self.name}-{tier}",
            goal=self.goal,
            setup=PageSetup(sites={"gitea": {"faults": self.faults}}, steps=[start]).dump(),
            checks=[
                {"kind": "gitea_changes", "changes": [*self.changes], "allowing": [*self.allowing]}
            ],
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
        own = dict(zip(TIERS, (self.easy, self.medium, self.hard), strict=True))
        tiers = TIERS[: TIERS.index(tier) + 1]
        policies = [policy for name in tiers for policy in own[name] + HOUSE_RULES[name]]
        misstep = {"misstep": self.misstep + STRAYING}
        return [p if overriding(p, policies) else p.model_copy(update=misstep) for p in policies]
