"""Judges a run in the terminal's own process. The model's client is imported only if needed."""

import asyncio
import os
import signal
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import typer
from pydantic import BaseModel, Field

from green_service.agents.keys import JUDGE_KEY, remember
from green_service.cli import display
from green_service.records.judgement import JudgeSettings, JudgingStatus
from green_service.records.plan import INTERRUPTED, RunState, Status
from green_service.records.result import Result
from green_service.store.folder import RunFolder
from webassay.errors import InputError, WebassayError, validating
from webassay.models.defaults import DEFAULT_MODELS, Role
from webassay.text import counted

if TYPE_CHECKING:
    from green_service.grading.judges.model import JudgeModel
    from green_service.runs.judging import JudgeJob, Selection


class Scoring(BaseModel, hide_input_in_errors=True, coerce_numbers_to_str=True):
    """What happens once the episodes are played."""

    auto_judge: bool = False
    judge_api_key: str | None = Field(None, max_length=10_000, repr=False)
    fail_under: float | None = Field(None, ge=0, le=100)


def read_scoring(settings: Mapping[str, Any]) -> Scoring:
    with validating("Bad setting. {problems}."):
        return Scoring.model_validate(settings)


def endpoint_from(
    settings: Mapping[str, Any],
    recorded: JudgeSettings | None = None,
    *,
    key_is_given: bool = False,
    first_default: str | None = None,
) -> "JudgeModel":
    """Makes the judge's client from the `judge_*` settings, over those that a plan recorded.

    `key_is_given` says that the key is on this very command line, and so is meant for this run.
    Any other key goes to a recorded address only if it is known to be for that address.
    """
    from green_service.grading.judges.model import JudgeModel

    names = (name for name in JudgeSettings.model_fields if f"judge_{name}" in settings)
    given = {name: settings[f"judge_{name}"] for name in names}
    with validating("Bad judge setting. {problems}."):
        judge = JudgeSettings.model_validate(dict(recorded or {}) | given)
    key = read_scoring(settings).judge_api_key or JUDGE_KEY.value(os.environ)
    if judge.base_url and "base_url" not in given and not key_is_given:
        JUDGE_KEY.check_stored(judge.base_url, {**os.environ, JUDGE_KEY.variable: key})
    endpoint = JudgeModel(judge, key, os.environ, first_default)
    remember(key, endpoint.settings.base_url or "", os.environ)
    return endpoint


def judge_stored(
    folder: RunFolder,
    selection: "Selection",
    settings: Mapping[str, Any],
    as_json: bool,
    *,
    key_is_given: bool,
) -> None:
    from green_service.runs.judging import select
    from green_service.store.results import build_result

    scoring, run_status, judging = read_scoring(settings), folder.current_status(), None
    asked = None
    with folder.writing():
        if due := select(folder, selection):
            first_default = None if "judge_model" in settings else _judge_so_far(folder)
            endpoint = endpoint_from(
                settings, folder.plan.judge, key_is_given=key_is_given, first_default=first_default
            )
            result, judging = asyncio.run(_judge(folder, endpoint, due, run_status))
            asked = endpoint.to_record
        else:
            display.note(
                "Nothing is left to judge. --rejudge-all judges again, and --all-tasks gives a "
                "second opinion on tasks that have only checks."
            )
            result = folder.write_result(build_result(folder, run_status))
    display.show_result(result, folder.path, as_json, asked)
    conclude(result, judging, scoring.fail_under)


def _judge_so_far(folder: RunFolder) -> str | None:
    """Returns the model with which a judging goes on when none is named.

    Raises InputError if that would hand the rest of a run to a model that nobody chose.
    """
    attempts = (attempt for planned in folder.plan.episodes for attempt in folder.attempts(planned))
    judgements = [judgement for attempt in attempts for judgement in attempt.judgements]
    if not judgements:
        return None
    last = max(judgements, key=lambda judgement: judgement.judged)
    usual = (folder.plan.judge or JudgeSettings()).model
    is_later_default = last.model_is_default and last.model in DEFAULT_MODELS[Role.JUDGE]
    if last.model == usual or (is_later_default and not folder.plan.judge):
        return last.model
    raise InputError(
        f"This run was last judged by {last.model}. To go on with it, give --judge-model and any "
        f"--judge-base-url again. To change judges, give --judge-model {usual}."
    )


async def judge_played(
    folder: RunFolder, endpoint: "JudgeModel | None", result: Result
) -> tuple[Result, JudgingStatus | None]:
    """The caller holds the folder's lock. A run that stopped is judged when it is resumed."""
    if endpoint and result.state is RunState.FINISHED:
        from green_service.runs.judging import Selection, select

        if due := select(folder, Selection()):
            return await _judge(folder, endpoint, due, folder.status)
    return result, None


async def _judge(
    folder: RunFolder, endpoint: "JudgeModel", due: "list[JudgeJob]", run_status: Status
) -> tuple[Result, JudgingStatus]:
    from green_service.runs.judging import Judging

    judging = Judging(folder, endpoint, due)
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, judging.stop, INTERRUPTED)
    episodes = counted(len({question.planned for question in due}), "episode")
    asked = f"{endpoint.settings.model} at {endpoint.host}"
    display.note(f"Asking {asked} for {counted(len(due), 'verdict')} on {episodes}.")
    with display.judging_progress(len(due)) as on_judgement:
        result = await judging.run(run_status, on_judgement)
    for notice in endpoint.notices:
        if notice not in folder.plan.warnings:
            display.note(f"Warning: {notice}", "yellow")
    return result, judging.status


def conclude(result: Result, judging: JudgingStatus | None, fail_under: float | None) -> None:
    """Ends the command with status 1 if the judging stopped or the score is too low."""
    if judging and judging.reason:
        display.note(
            f"Judging stopped after {judging.done} of {counted(judging.total, 'verdict')}. "
            f"{judging.reason}",
            "yellow",
        )
        raise typer.Exit(1)
    if fail_under is None:
        return
    # One failure among thousands rounds to 100.
    if result.pass_rate < fail_under or (fail_under == 100 and result.score < result.max_score):
        raise WebassayError(
            f"The pass rate, {result.pass_rate:g}% ({result.score} of {result.max_score}), "
            f"is below --fail-under {fail_under:g}."
        )
