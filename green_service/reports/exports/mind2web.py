"""Exports a run in the layout that Online-Mind2Web's WebJudge reads, in its first version."""

from pathlib import Path

from pydantic_core import to_json

from green_service.records.episode import Step
from green_service.records.verdict import Outcome
from green_service.reports.exports.exported_run import ExportedRun
from green_service.store.files import write_atomically

# The judge reads the actions, and passes more failures when it sees what the agent claims.
_CLAIMS = ("finish", "send_msg_to_user")


def write(run: ExportedRun, output: Path) -> None:
    """Writes a folder for each finished episode, with its actions and screenshots."""
    for episode in run.episodes():
        if episode.result.outcome is Outcome.CANCELED:
            continue  # Half an episode would be judged a failure.
        folder = run.episode_folder(episode, output)
        if not run.write_screenshots(episode, folder / "trajectory"):
            run.note(episode.result, "has no screenshots, which WebJudge needs")
        acted = [step for step in episode.steps if step.name and step.name not in _CLAIMS]
        result = {
            "task_id": episode.result.task_name,
            "task": episode.goal,
            "action_history": [_described(step) for step in acted],
            "thoughts": [step.reasoning for step in acted],
            "final_result_response": episode.result.details.answer,
        }
        write_atomically(folder / "result.json", to_json(result, indent=1))


def _described(step: Step) -> str:
    """Returns the action with its element's name, since an id means nothing in a screenshot."""
    action = f"{step.action} (failed)" if step.error else step.action
    if not step.target:
        return action
    name = step.target.text or next(iter(step.target.names), "")
    return f"<{step.target.tag}> {name}".strip() + f" -> {action}"
