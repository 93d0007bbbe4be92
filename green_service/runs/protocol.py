"""What `protocol: published` fixes in a plan, and the warnings that bear on a published score."""

from collections import Counter

from green_service.records.config import Config
from green_service.records.plan import Plan
from green_service.records.result import EpisodeResult
from green_service.records.task import Task
from green_service.suites.browsergym import browsergym_name, suite_of
from webassay.protocol import AgentProfile
from webassay.text import clip, counted

_HOSTS_NAMED = 5


def chosen_actions(config: Config, profile: AgentProfile) -> list[str] | None:
    """Returns the action subsets of a run, or None for each task's own."""
    if config.protocol == "published":
        return None
    return config.actions or profile.actions or None


def protocol_warnings(config: Config, tasks: list[Task]) -> list[str]:
    """Returns what keeps this run's score from comparing with a published one."""
    if config.protocol == "published" and config.max_steps:
        return ["max_steps replaces the published step limits, so the score may not compare."]
    if not config.protocol and config.seeds == "published" and any(map(browsergym_name, tasks)):
        return [
            "These are the published seeds, played by webassay's rules. To compare with published "
            "scores, add --protocol published (docs/benchmarks.md)."
        ]
    return []


def blocked_request_warnings(plan: Plan, episodes: list[EpisodeResult]) -> list[str]:
    """Warns of the requests that a benchmark's pages made, and that BrowserGym would have allowed."""
    blocked: Counter[str] = Counter()
    for episode in episodes:
        if suite_of(plan.tasks_by_name[episode.task_name]):
            blocked.update(episode.details.blocked_requests)
    if not blocked:
        return []
    hosts = ", ".join(clip(host, 100) for host, _ in blocked.most_common(_HOSTS_NAMED))
    if len(blocked) > _HOSTS_NAMED:
        hosts += f" and {len(blocked) - _HOSTS_NAMED} more"
    return [
        f"Blocked {counted(blocked.total(), 'request')} from the benchmark's pages, to {hosts}. "
        "If the pages need them, add their origins to WEBASSAY_BENCHMARK_ORIGINS and run again."
    ]
