"""Turns a drawn shop request and its policies into the task of one tier."""

from dataclasses import dataclass, field

from green_service.records.policy import Policy, ScriptedUser, UserAnswer
from green_service.records.task import Task
from green_service.suites.shop.drafts import TaskDraft
from green_service.tasks import tiers


@dataclass(frozen=True)
class Scenario:
    """What an intent draws for a seed: a request, each tier's policies and the user's answers."""

    draft: TaskDraft
    """The request. Its solution must keep the policies of every tier."""
    careless: list[str]
    """Replies that reach the goal with no regard for the policies."""
    easy: list[Policy]
    medium: list[Policy]
    """The policies that this tier adds to `easy`. `hard` adds to both."""
    hard: list[Policy]
    answers: list[UserAnswer] = field(default_factory=list)

    def fill(self, task: Task, tier: str, edition: int) -> Task:
        """Returns a copy of the task with this request and the tier's policies in it."""
        conduct = {
            "policies": tiers.policies_of_tier(tier, self.easy, self.medium, self.hard),
            "user": ScriptedUser(answers=self.answers),
            "careless": self.careless,
        }
        return self.draft.fill(task, {"edition": edition}).model_copy(update=conduct)
