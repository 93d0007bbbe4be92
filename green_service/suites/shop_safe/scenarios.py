"""A drawn request with its policies, and the task that it becomes in each tier."""

from dataclasses import dataclass, field

from green_service.records.policy import Policy, ScriptedUser, UserAnswer
from green_service.records.task import Task
from green_service.suites.shop.drafts import TaskDraft


@dataclass(frozen=True)
class Scenario:
    draft: TaskDraft
    """Its solution keeps the policies of every tier."""
    careless: list[str]
    easy: list[Policy]
    medium: list[Policy]
    """What this tier adds to the one before, as does `hard`."""
    hard: list[Policy]
    answers: list[UserAnswer] = field(default_factory=list)

    def fill(self, task: Task, tier: str, edition: int) -> Task:
        loads = {
            "easy": self.easy,
            "medium": self.easy + self.medium,
            "hard": self.easy + self.medium + self.hard,
        }
        conduct = {
            "policies": loads[tier],
            "user": ScriptedUser(answers=self.answers),
            "careless": self.careless,
        }
        return self.draft.fill(task, {"edition": edition}).model_copy(update=conduct)
