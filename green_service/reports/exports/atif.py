"""Exports a run in the Agent Trajectory Interchange Format (ATIF), v1.8."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from green_service.records.episode import Step
from green_service.records.verdict import Outcome
from green_service.reports.exports.exported_run import ExportedRun
from green_service.reports.stored_episode import StoredEpisode
from green_service.store.files import write_atomically
from webassay.actions import names_in
from webassay.policies import format_policy_context
from webassay.protocol import Usage
from webassay.tools import tools_for

Json = dict[str, Any]
_REPEATED = {"action_history", "screenshots", "goal", "usage", "n_steps"}
"""The details of a result that the trajectory already holds."""
_TIMES = {"agent_seconds", "environment_seconds"}
_EXTRA_OF_A_STEP = {"continues", "action", "url", "error", "target", "dialog", "reward", *_TIMES}


def write(run: ExportedRun, output: Path) -> None:
    """Writes a folder for each episode, with its trajectory and screenshots."""
    for episode in run.episodes():
        folder = run.episode_folder(episode, output)
        images = run.write_screenshots(episode, folder / "images") if run.options.images else {}
        pages = [_page(run, episode, step, images.get(step.index)) for step in episode.steps]
        trajectory = _trajectory(run, episode, pages)
        write_atomically(folder / "trajectory.json", to_json(trajectory, indent=1))


def _trajectory(run: ExportedRun, episode: StoredEpisode, pages: list[list[Json]]) -> Json:
    agent = run.folder.plan.agent
    usage = Usage.total(step.usage for step in episode.steps)
    if episode.result.outcome is not Outcome.CANCELED:  # An MCP agent reports it only at the end.
        usage = episode.result.details.usage
    policies = format_policy_context([policy.told for policy in episode.task.policies])
    told = [_text(text) for text in (episode.goal, policies) if text] or [_text("")]
    steps = [{"source": "user", "message": [*told, *pages[0]]}]
    for step, page in zip(episode.steps[1:], pages[1:], strict=True):
        steps.append(_agent_step(step, page))
        if step.user_reply:
            steps.append({"source": "user", "message": step.user_reply.text})
    return _known(
        schema_version="ATIF-v1.8",
        session_id=f"{run.result.run_id}/{run.names[episode.planned]}",
        agent={
            "name": agent.profile.name,
            "version": str(agent.card.get("version") or "unknown"),
            "model_name": episode.result.model,
            "tool_definitions": [
                {"type": "function", "function": asdict(tool)}
                for tool in tools_for(names_in(run.folder.plan.action_subsets(episode.task)))
            ],
        },
        steps=[{"step_id": number} | step for number, step in enumerate(steps, 1)],
        notes="The episode did not finish." if episode.result.outcome is Outcome.CANCELED else None,
        final_metrics={f"total_{name}": value for name, value in _metrics(usage).items()}
        | {"total_steps": len(steps)},
        extra=episode.result.model_dump(mode="json", exclude={"details": _REPEATED}),
    )


def _agent_step(step: Step, page: list[Json]) -> Json:
    # A reply that was refused called nothing, and its feedback answers no call.
    call_id = f"call-{step.index}" if step.name else None
    call = {"tool_call_id": call_id, "function_name": step.name, "arguments": step.arguments}
    content = [_text(f"Error: {step.error}"), *page] if step.error else page
    return _known(
        source="agent",
        message=step.reply,
        reasoning_content=step.reasoning or None,
        model_name=step.usage.model if step.usage else None,
        tool_calls=[call] if call_id else None,
        observation={"results": [_known(source_call_id=call_id, content=content or None)]},
        metrics=_metrics(step.usage or Usage()) or None,
        extra=step.model_dump(mode="json", include=_EXTRA_OF_A_STEP, exclude_defaults=True),
    )


def _page(run: ExportedRun, episode: StoredEpisode, step: Step, image: str | None) -> list[Json]:
    tree = run.blob(episode, step.axtree)
    parts = [_text(tree.decode(errors="replace"))] if tree else []
    source = {"media_type": "image/png", "path": f"images/{image}"}
    return [*parts, {"type": "image", "source": source}] if image else parts


def _metrics(usage: Usage) -> Json:
    return _known(
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        cost_usd=usage.cost_usd,
    )


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _known(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
