"""Fits a plan to the agent's card and to a benchmark's published rules."""

from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.records.task import Task
from green_service.tasks.suite import suite_of
from webassay.actions import names_in
from webassay.errors import InputError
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


def ignored_wishes_warnings(config: Config, profile: AgentProfile, tasks: list[Task]) -> list[str]:
    """Returns a warning for each wish of the agent's card that the published protocol sets aside."""
    if config.protocol != "published":
        return []
    ignored = []
    if profile.actions and any(set(task.actions) != set(profile.actions) for task in tasks):
        ignored.append((f"actions {','.join(profile.actions)}", "uses each task's own"))
    if profile.viewport and not config.viewport:
        ignored.append((f"viewport {profile.viewport}", "uses each task's own"))
    if profile.max_batch and profile.max_batch > 1:
        ignored.append((f"max_batch {profile.max_batch}", "allows one action a step"))
    return [
        f"Ignored {wish} in the agent's card: protocol 'published' {rule}."
        for wish, rule in ignored
    ]


def check_fits_the_agent(plan: Plan) -> None:
    """Raises InputError for settings under which a computer-use agent could only miss."""
    profile, dialect = plan.agent.profile, plan.config.dialect
    if dialect is None or plan.config.drive:
        return
    if profile.dialect not in (None, dialect):
        raise InputError(
            f"The agent writes the dialect {profile.dialect}, so with --dialect {dialect} its clicks "
            "would land elsewhere. Leave --dialect out."
        )
    if profile.observe == ["screenshot"] and "screenshot" not in plan.observe:
        raise InputError("The agent plays from screenshots alone. Add screenshot to --observe.")
    for task in plan.tasks:
        if "mouse_click" not in names_in(plan.action_subsets(task)):
            raise InputError(
                f"An agent in the dialect {dialect} acts on points, and in {task.name!r} it could not. "
                "Add coord to --actions, or leave out --actions and --protocol published."
            )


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
            "scores, add --protocol published (docs/reference/suites/benchmarks.md)."
        ]
    return []
