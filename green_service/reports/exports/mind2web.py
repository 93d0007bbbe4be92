"""The layout that Online-Mind2Web's WebJudge reads, in its first version."""

from pathlib import Path

from pydantic_core import to_json

from green_service.records.episode import Step
from green_service.records.verdict import Outcome
from green_service.reports.exports.places import episode_folder, write_screenshots
from green_service.reports.exports.reading import Reading
from green_service.store.files import write_atomically

# The judge reads the actions, and passes more failures when it sees what the agent claims.
_CLAIMS = ("finish", "send_msg_to_user")


def write(run: Reading, output: Path) -> None:
    for play in run.plays():
        if play.result.outcome is Outcome.CANCELED:  # half an episode would be judged a failure
            continue
        folder = episode_folder(output, play)
        if not write_screenshots(run, play, folder / "trajectory"):
            run.note(play.result, "has no screenshots, which WebJudge needs")
        acted = [step for step in play.steps if step.name and step.name not in _CLAIMS]
        result = {
            "task_id": play.result.task_name,
            "task": play.goal,
            "action_history": [_described(step) for step in acted],
            "thoughts": [step.reasoning for step in acted],
            "final_result_response": play.result.details.answer,
        }
        write_atomically(folder / "result.json", to_json(result, indent=1))


def _described(step: Step) -> str:
    """An element's id means nothing to a judge that sees only screenshots."""
    action = f"{step.action} (failed)" if step.error else step.action
    if not step.target:
        return action
    name = step.target.text or next(iter(step.target.names), "")
    return f"<{step.target.tag}> {name}".strip() + f" -> {action}"
