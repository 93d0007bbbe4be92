"""`webassay judge` and `override`."""

from pathlib import Path
from typing import Annotated

import typer

from green_service.cli import options as opt
from webassay.errors import InputError


def judge(
    run: opt.Run,
    tasks: Annotated[
        opt.Names,
        typer.Argument(
            metavar="[TASK]...",
            show_default=False,
            help="Judge these ids or globs, even if they were judged before.",
        ),
    ] = None,
    task: Annotated[opt.Names, typer.Option("--task", "--tasks", "--task-ids", hidden=True)] = None,
    rubrics: Annotated[
        opt.Names, opt.choosing("Judge these rubrics (a comma list), even if judged before.")
    ] = None,
    rejudge_errors: Annotated[
        bool, opt.choosing("Also what the judge left undecided.", "--rejudge-errors")
    ] = False,
    rejudge_all: Annotated[
        bool, opt.choosing("Also everything that was judged before.", "--rejudge-all")
    ] = False,
    all_tasks: Annotated[
        bool,
        opt.choosing("Also tasks that have only checks. Their outcomes stay.", "--all-tasks"),
    ] = False,
    judge_model: opt.JudgeModel = None,
    judge_base_url: opt.JudgeBaseUrl = None,
    judge_api_key: opt.JudgeApiKey = None,
    judge_mode: opt.JudgeMode = None,
    judge_images: opt.JudgeImages = None,
    judge_concurrency: Annotated[
        int | None,
        opt.judging("Requests in flight. Default: 8.", "--concurrency", "--judge-concurrency"),
    ] = None,
    judge_timeout: opt.JudgeTimeout = None,
    fail_under: opt.FailUnder = None,
    config: Annotated[
        Path | None, typer.Option(help="A settings file. Its judge_* keys and fail_under are read.")
    ] = None,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Have a model judge a run's episodes: by default, those that still need it."""
    flags = dict(locals())
    from green_service.cli.judging import judge_stored
    from green_service.cli.settings import SCORING_OPTIONS, layered
    from green_service.runs.judging import Selection
    from green_service.store.folder import RunFolder

    if rejudge_errors and rejudge_all:
        raise InputError("Give --rejudge-errors or --rejudge-all, not both.")
    selection = Selection(
        again="all" if rejudge_all else "errors" if rejudge_errors else None,
        tasks=_split([*(tasks or []), *(task or [])]),
        rubrics=_split(rubrics or []),
        all_tasks=all_tasks,
    )
    settings = layered(flags, config, SCORING_OPTIONS)
    folder = RunFolder.find(run, out)
    judge_stored(folder, selection, settings, as_json, key_is_given=bool(judge_api_key))


def _split(lists: list[str]) -> list[str]:
    return [name.strip() for given in lists for name in given.split(",")]


def override(
    run: opt.Run,
    task: Annotated[str, typer.Argument(metavar="TASK", show_default=False, help="A task's id.")],
    passed: Annotated[bool, typer.Option("--pass", help="It passed.")] = False,
    failed: Annotated[bool, typer.Option("--fail", help="It failed.")] = False,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Undo the override.")] = False,
    note: Annotated[str, typer.Option(help="Why. Up to 4,000 characters.")] = "",
    rubric: Annotated[str | None, typer.Option(help="Override only this rubric.")] = None,
    seed: Annotated[int | None, typer.Option(help="If the task was played with several.")] = None,
    repeat: Annotated[int | None, typer.Option(help="If it was repeated. From 0.")] = None,
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Put your own verdict on an episode, with a note. The earlier verdicts are kept."""
    from green_service.analysis import overrides
    from green_service.cli import display
    from green_service.store.folder import RunFolder

    if passed + failed + withdraw != 1:
        raise InputError("Give one of --pass, --fail and --withdraw.")
    folder = RunFolder.find(run, out)
    planned = overrides.find_episode(folder, task, seed, repeat)
    result = overrides.override(folder, planned, None if withdraw else passed, note, rubric)
    outcome = result.episodes[folder.plan.episodes.index(planned)].outcome
    display.note(f"{planned.task_name} seed {planned.seed} now counts as: {outcome}.")
    display.show_result(result, folder.path, as_json)
