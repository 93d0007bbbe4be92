"""Applies a benchmark's published rules to a plan, and warns when a score will not compare."""

from green_service.records.config import Config
from green_service.records.task import Task
from green_service.tasks.suite import suite_of
from webassay.protocol import AgentProfile


def chosen_actions(config: Config, profile: AgentProfile) -> list[str] | None:
    """Returns the action subsets of a run, or None for each task's own."""
    if config.protocol == "published":
        return None
    return config.actions or profile.actions or None


def with_the_cards_wishes(config: Config, profile: AgentProfile) -> Config:
    """Returns the config with what it leaves open filled in from the agent's card."""
    uses_mcp = config.mcp if config.mcp is not None else bool(profile.mcp and not config.drive)
    drives = config.drive if config.drive is not None else bool(profile.drive and not uses_mcp)
    chosen: dict[str, object] = {
        "drive": drives,
        "mcp": uses_mcp or None,
        "dialect": config.dialect or profile.dialect,
    }
    if config.protocol != "published":
        chosen["viewport"] = config.viewport or profile.viewport
        chosen["max_batch"] = config.max_batch or profile.max_batch
    return config.model_copy(update=chosen)


def protocol_warnings(config: Config, tasks: list[Task]) -> list[str]:
    """Returns what keeps this run's score from comparing with a published one."""
    if config.protocol == "published" and config.max_steps:
        return ["max_steps replaces the published step limits, so the score may not compare."]
    if config.protocol == "published" and config.viewport:
        return ["viewport replaces the published window size, so the score may not compare."]
    has_published_scores = any(suite_of(task).browsergym_name(task) for task in tasks)
    if config.engine == "native" and not all(task.is_data for task in tasks):
        return [
            "Published scores were measured on the browsergym engine, so this one may not compare."
        ]
    if not config.protocol and config.seeds == "published" and has_published_scores:
        return [
            "These are the published seeds, played by webassay's rules. To compare with published "
            "scores, add --protocol published (docs/benchmarks.md)."
        ]
    return []
