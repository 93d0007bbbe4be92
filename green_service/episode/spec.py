"""One episode's settings, as the agent and the worker each need them."""

from uuid import uuid4

from green_service.episode.observation import ObservationBuilder
from green_service.episode.tracing import is_private
from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.records.task import Task
from green_service.records.worker_messages import EpisodeSpec
from webassay.actions import names_in
from webassay.protocol import Channel


def staged(
    plan: Plan, config: Config, task: Task, seed: int
) -> tuple[ObservationBuilder, EpisodeSpec]:
    actions = names_in(plan.actions or task.actions)
    # A task that is data has no rules but webassay's own.
    published = plan.config.protocol == "published" and not task.is_data
    briefing = ObservationBuilder(
        uuid4().hex, task, plan.max_steps(task), plan.observe, actions, published
    )
    evidence: set[Channel] = {"axtree", "screenshot"} if config.screenshots else {"axtree"}
    return briefing, EpisodeSpec(
        task=task,
        seed=seed,
        channels=evidence.union(plan.observe),
        max_steps=briefing.max_steps,
        stock_waits=config.stock_waits,
        published=published,
        trace=config.trace and not is_private(task),
        drive=bool(plan.config.drive),
        episode_timeout=plan.episode_timeout(task),
    )
