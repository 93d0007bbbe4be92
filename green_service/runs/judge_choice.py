"""Decides which model judges a run, and keeps the judge's key to the address that it is for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from green_service.agents.keys import JUDGE_KEY, remember
from green_service.records.judgement import Judgement, JudgeSettings
from green_service.records.plan import Plan
from green_service.runs.settings import ScoringSettings, Values
from green_service.store.folder import RunFolder
from webassay.errors import InputError
from webassay.models.defaults import DEFAULT_MODELS, Role

if TYPE_CHECKING:
    from green_service.grading.judges.model import JudgeModel


def make_judge(
    settings: JudgeSettings,
    key: str | None,
    environ: Mapping[str, str],
    first_default: str | None = None,
) -> "JudgeModel":
    """Returns the client for a judge whose address is known to be meant for this key."""
    # The model's SDK is slow to import, and most runs have no judge.
    from green_service.grading.judges.model import JudgeModel

    key = key or JUDGE_KEY.value(environ)
    judge = JudgeModel(settings, key, environ, first_default)
    remember(key, judge.settings.base_url or "", environ)
    return judge


def recorded_judge(plan: Plan, changes: Values, environ: Mapping[str, str]) -> "JudgeModel | None":
    """Returns the judge of a run that is being resumed, or None if it has no judge."""
    if not plan.judge:
        if JudgeSettings.own_values(changes):
            raise InputError(
                "This run was started without --auto-judge. Judge it with: webassay judge RUN"
            )
        return None
    if not plan.judge.base_url:
        changes = {"judge_base_url": JUDGE_KEY.own_address(environ), **changes}
    return _over_the_plan(plan, changes, environ, key_is_given="judge_api_key" in changes)


def chosen_judge(
    folder: RunFolder, settings: Values, environ: Mapping[str, str], *, key_is_given: bool
) -> "JudgeModel":
    """Returns the judge for `webassay judge`: the one that is named, or else the run's own."""
    first_default = None if "judge_model" in settings else _judge_so_far(folder)
    return _over_the_plan(folder.plan, settings, environ, key_is_given, first_default)


def last_judgement(folder: RunFolder) -> Judgement | None:
    """Returns the run's most recent judgement."""
    attempts = (attempt for planned in folder.plan.episodes for attempt in folder.attempts(planned))
    judgements = (judgement for attempt in attempts for judgement in attempt.judgements)
    return max(judgements, key=lambda judgement: judgement.judged, default=None)


def _over_the_plan(
    plan: Plan,
    settings: Values,
    environ: Mapping[str, str],
    key_is_given: bool,
    first_default: str | None = None,
) -> "JudgeModel":
    """Makes the judge from the settings, over those that the plan recorded.

    `key_is_given` says that the key came with this very call, and so is meant for this run.
    Any other key goes to a recorded address only if it is known to be for that address.
    """
    judge = JudgeSettings.from_values(settings, plan.judge)
    key = ScoringSettings.from_values(settings).judge_api_key or JUDGE_KEY.value(environ)
    if judge.base_url and "judge_base_url" not in settings and not key_is_given:
        JUDGE_KEY.check_stored(judge.base_url, {**environ, JUDGE_KEY.variable: key})
    return make_judge(judge, key, environ, first_default)


def _judge_so_far(folder: RunFolder) -> str | None:
    """Returns the model with which a judging goes on when none is named.

    Raises InputError if that would hand the rest of a run to a model that nobody chose.
    """
    last = last_judgement(folder)
    if not last:
        return None
    usual = (folder.plan.judge or JudgeSettings()).model
    is_later_default = last.model_is_default and last.model in DEFAULT_MODELS[Role.JUDGE]
    if last.model == usual or (is_later_default and not folder.plan.judge):
        return last.model
    raise InputError(
        f"This run was last judged by {last.model}. To go on with it, give --judge-model and any "
        f"--judge-base-url again. To change judges, give --judge-model {usual}."
    )
