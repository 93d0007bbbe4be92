"""Exports a run as CSV, with a row for each episode."""

import csv
import io
import re

from green_service.records.result import EpisodeResult
from green_service.reports.exports.exported_run import ExportedRun, reasons
from webassay.text import clip, printable

_MAX_CELL = 30_000
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
_EPISODE_FIELDS = (
    *("task_name", "seed", "repeat", "outcome", "stop_reason", "success", "strict_success"),
    *("reward", "rubric_score", "cup", "blocked", "steps", "max_steps", "attempts", "model"),
)


def render(run: ExportedRun) -> bytes:
    """Returns the CSV file."""
    rows = [_row(run, episode) for episode in run.result.episodes]
    text = io.StringIO()
    writer = csv.writer(text)
    if rows:
        writer.writerow(rows[0].keys())
    writer.writerows(map(_cell, row.values()) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel guesses the encoding.


def _row(run: ExportedRun, episode: EpisodeResult) -> dict[str, object]:
    details = episode.details
    task = run.folder.plan.tasks_by_name[episode.task_name]
    return {
        "run_id": run.result.run_id,
        "agent": run.result.agent,
        **{name: getattr(episode, name) for name in _EPISODE_FIELDS},
        "violations": None if episode.violations is None else len(episode.violations),
        "agent_seconds": details.agent_seconds,
        "environment_seconds": details.environment_seconds,
        **details.usage.model_dump(include={"input_tokens", "output_tokens", "cost_usd"}),
        "intent": task.intent,
        "tier": task.tier,
        "tags": ", ".join(task.tags),
        "goal": details.goal or task.goal,
        "answer": details.answer,
        "reason": " ".join(reasons(episode)),
        "cause": details.cause,
        "actions": details.n_actions,
        "overridden": bool(details.overrides),
        "broken_rules": ", ".join(broken.policy for broken in episode.violations or []),
    }


def _cell(value: object) -> object:
    """Returns a value as a spreadsheet's cell, which is never read as a formula."""
    if isinstance(value, bool):
        return int(value)
    if not isinstance(value, str):
        return value
    return clip(_FORMULA.sub(r"\1'", printable(" ".join(value.split()))), _MAX_CELL)
