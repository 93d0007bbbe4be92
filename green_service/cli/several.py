"""Plays several runs in step in the terminal, and then shows their leaderboard."""

import asyncio
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, closing, redirect_stdout
from functools import partial

import typer

from green_service.analysis.leaderboard import check_runs, rank_runs
from green_service.cli import display
from green_service.cli.leaderboard import show_leaderboard
from green_service.cli.terminal import CliOptions, exit_if_unsatisfactory
from green_service.records.config import Config
from green_service.records.plan import RunState
from green_service.records.result import EpisodeResult, Result
from green_service.records.verdict import ERROR_OUTCOMES, Outcome
from green_service.runs.host import RunHost, RunObserver
from green_service.runs.interleaving import Interleaver
from green_service.runs.resets import deployments
from green_service.runs.run import Run
from green_service.runs.settings import Values
from green_service.store.folder import RunFolder
from green_service.workers.pool import Pool
from webassay.errors import InputError, WebassayError
from webassay.text import counted

Start = Callable[[RunHost], AbstractAsyncContextManager[Run]]
Work = Callable[[Run], Awaitable[object]]


def play_together(
    starts: Sequence[Start],
    options: CliOptions,
    concurrency: int | None,
    prepare: Work | None = None,
) -> None:
    """Starts and prepares every run before any plays. Exits with 1 if one stopped or scored too low."""
    if options.watch:
        raise InputError("--watch shows one run. To watch several, start: webassay console")
    try:
        with redirect_stdout(sys.stderr):
            runs, results = asyncio.run(_play(starts, options, concurrency, prepare))
    except KeyboardInterrupt:
        raise WebassayError("Interrupted before any episode began.") from None
    _show(runs, results, options.as_json)
    if any(result.state is not RunState.FINISHED for result in results):
        raise typer.Exit(1)
    for run, result in zip(runs, results, strict=True):
        exit_if_unsatisfactory(run, result, options.fail_under)


def resume_together(
    folders: Sequence[RunFolder], changes: Values, options: CliOptions, given_vars: dict[str, str]
) -> None:
    """Plays what several stored runs have left, in step."""
    check_runs(folders)
    _check_may_move_together(folders, changes)
    play_together(
        [partial(Run.open, folder) for folder in folders],
        options,
        Config.from_values(changes, folders[0].plan.config).concurrency,
        lambda run: run.reconnect(changes, given_vars=given_vars),
    )


def _check_may_move_together(folders: Sequence[RunFolder], changes: Values) -> None:
    """Raises InputError if one address or token would be given to runs that had different ones."""
    plans = [folder.plan for folder in folders]
    judges = {plan.judge.base_url for plan in plans if plan.judge}
    stored = {
        "base_url": {(plan.agent.bundled or {}).get("base_url") for plan in plans},
        "agent_token": {plan.agent.url for plan in plans},
        "judge_base_url": judges,
        "judge_api_key": judges,
    }
    for name, addresses in stored.items():
        if changes.get(name) and len(addresses) > 1:
            raise InputError(
                f"These runs used different addresses, so one --{name.replace('_', '-')} cannot be "
                "for all of them. Resume each by itself."
            )


async def _play(
    starts: Sequence[Start], options: CliOptions, concurrency: int | None, prepare: Work | None
) -> tuple[list[Run], list[Result]]:
    runs: list[Run] = []
    async with AsyncExitStack() as held:
        pool = held.enter_context(Pool(os.environ, headed=options.headed, ray=options.ray))
        observer = _SharedObserver()
        interleaver = Interleaver(concurrency or pool.default_concurrency)
        host = RunHost(
            pool, os.environ, observer, allow_code=options.allow_code, interleaver=interleaver
        )
        try:
            for start in starts:
                runs.append(await held.enter_async_context(start(host)))
                if prepare:
                    await prepare(runs[-1])
        except InputError:
            for run in runs:  # As for one run, a mistake leaves no folder behind.
                if run.folder.is_new:
                    shutil.rmtree(run.folder.path)
            raise

        def interrupt() -> None:
            for run in runs:
                run.interrupt()

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, interrupt)
        held.enter_context(closing(observer.begin(runs)))
        return runs, await asyncio.gather(*(run.play() for run in runs))


def _show(runs: list[Run], results: list[Result], as_json: bool) -> None:
    """Shows the leaderboard of the runs that played anything, and how to finish any that stopped."""
    begun = [
        run.folder
        for run, result in zip(runs, results, strict=True)
        if result.outcomes[Outcome.CANCELED] < result.max_score
    ]
    stopped = [result for result in results if result.state is not RunState.FINISHED]
    try:
        board = rank_runs(begun)
    except InputError as problem:
        if not stopped:
            raise
        display.note(f"There is no leaderboard yet. {problem if begun else ''}".strip())
    else:
        board.warnings += [
            f"{result.model} played no episode, and is left out. {result.reason}"
            for result in stopped
            if result.outcomes[Outcome.CANCELED] == result.max_score
        ]
        show_leaderboard(board, as_json)
    paths = shlex.join(str(run.folder.path) for run in runs)
    for result in stopped:
        display.note(f"{result.model} stopped early. {result.reason}", "yellow")
    if stopped:
        display.note(f"Finish them with: webassay resume {paths}")
    else:
        display.note(f"For a page with a plot: webassay leaderboard {paths} --output board.html")


class _SharedObserver(RunObserver):
    """Shows one bar for the episodes of all the runs."""

    def begin(self, runs: list[Run]) -> display.ProgressBar:
        """Says what will be played, and returns the bar."""
        for warning in dict.fromkeys(w for run in runs for w in run.folder.plan.warnings):
            display.warn(warning)
        if deployments(runs[0].folder.plan.tasks):
            display.warn(
                "This benchmark's sites serve one run at a time, so the runs play one after another. "
                "Unless the sites are reset, a later run finds what an earlier one changed."
            )
        due = [len(run.folder.unfinished()) for run in runs]
        for run, count in zip(runs, due, strict=True):
            plan = run.folder.plan
            name = plan.model or plan.agent.profile.name
            display.note(f"Playing {counted(count, 'episode')} with {name}, into {run.folder.path}")
        self._bar = display.ProgressBar(sum(due))
        return self._bar

    def warn(self, text: str) -> None:
        display.warn(text)

    async def episode_ended(self, episode: EpisodeResult) -> None:
        count = self._bar.advance()
        if self._bar.is_hidden or episode.outcome in ERROR_OUTCOMES:
            name = f"{episode.model}: {episode.task_name} seed {episode.seed}"
            display.note(f"{count} {name}: {episode.outcome} {episode.error}".strip())
