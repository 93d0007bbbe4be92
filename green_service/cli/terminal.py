"""Hosts a run in the terminal: its progress, Ctrl+C, its result and the exit status."""

import asyncio
import os
import signal
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    ExitStack,
    closing,
    redirect_stdout,
)
from dataclasses import dataclass
from functools import partial

import typer

from green_service.agents import AgentClient
from green_service.cli import display
from green_service.cli.results import show_result
from green_service.records.judgement import Judgement
from green_service.records.plan import PlannedEpisode, RunState
from green_service.records.result import EpisodeResult, Result
from green_service.records.verdict import ERROR_OUTCOMES, Outcome
from green_service.runs.host import RunHost, RunObserver
from green_service.runs.run import Run
from green_service.runs.settings import Values
from green_service.store.folder import RunFolder
from green_service.store.results import violation_lines
from green_service.workers.pool import Pool
from webassay.errors import WebassayError
from webassay.text import counted


@dataclass(frozen=True)
class CliOptions:
    """What belongs to one call of a command, and not to the run's plan."""

    as_json: bool
    watch: bool = False
    headed: bool = False
    ray: str | None = None
    fail_under: float | None = None
    allow_code: bool = False


def play_in_terminal(
    start: Callable[[RunHost], AbstractAsyncContextManager[Run]],
    play: Callable[[Run], Awaitable[Result]],
    options: CliOptions,
) -> None:
    """Starts a run, plays it and shows its result. Exits with 1 if it stopped or scored too low."""
    run, result = host_in_terminal(start, play, options)
    show_result(result, run.folder, options.as_json)
    if result.state is not RunState.FINISHED:
        raise typer.Exit(1)
    exit_if_unsatisfactory(run, result, options.fail_under)


def resume_in_terminal(
    folder: RunFolder,
    changes: Values,
    again: Sequence[PlannedEpisode],
    options: CliOptions,
    given_vars: dict[str, str],
    agent: AgentClient | None,
) -> None:
    """Plays what a stored run has left, and the episodes in `again`."""
    play_in_terminal(
        partial(Run.open, folder),
        lambda run: run.resume(changes, again, agent, given_vars),
        options,
    )


def host_in_terminal(
    start: Callable[[RunHost], AbstractAsyncContextManager[Run]],
    work: Callable[[Run], Awaitable[Result]],
    options: CliOptions,
) -> tuple[Run, Result]:
    """Starts a run and does some work on it, while the terminal shows its progress."""

    async def host() -> tuple[Run, Result]:
        with (
            redirect_stdout(sys.stderr),  # Ray prints its news there, and it is for the result.
            Pool(os.environ, headed=options.headed, ray=options.ray) as pool,
            closing(_TerminalObserver(options.watch)) as observer,
        ):
            async with start(
                RunHost(pool, os.environ, observer, allow_code=options.allow_code)
            ) as run:
                return run, await work(run)

    try:
        run, result = asyncio.run(host())
    except KeyboardInterrupt:
        raise WebassayError("Interrupted before any episode began.") from None
    for notice in run.judging.notices if run.judging else []:
        if notice not in run.folder.plan.warnings:
            display.warn(notice)
    return run, result


def exit_if_unsatisfactory(run: Run, result: Result, fail_under: float | None) -> None:
    """Ends the command with status 1 if the judging stopped or the score is too low."""
    if run.judging and run.judging.stop_message:
        display.note(run.judging.stop_message, "yellow")
        raise typer.Exit(1)
    if fail_under is None:
        return
    # One failure among thousands rounds to 100.
    if result.pass_rate < fail_under or (fail_under == 100 and result.score < result.max_score):
        raise WebassayError(
            f"The pass rate, {result.pass_rate:g}% ({result.score} of {result.max_score}), "
            f"is below --fail-under {fail_under:g}."
        )


class CountingObserver(RunObserver):
    """Advances one bar for the episodes of several runs, and prints nothing else."""

    def __init__(self, bar: display.ProgressBar) -> None:
        self._bar = bar

    async def episode_ended(self, episode: EpisodeResult) -> None:
        self._bar.advance()


class _TerminalObserver(RunObserver):
    """Shows a bar on a terminal, and a line for each episode or verdict elsewhere."""

    def __init__(self, watch: bool) -> None:
        self._watch = watch
        self._shown = ExitStack()
        self._outcomes = Counter[Outcome]()

    def close(self) -> None:
        self._shown.close()

    def note(self, text: str) -> None:
        display.note(text)

    def warn(self, text: str) -> None:
        display.warn(text)

    async def playing_starts(self, run: Run, episodes: int) -> None:
        folder = run.folder
        for warning in folder.plan.warnings:
            display.warn(warning)
        agent = folder.plan.agent.profile.name
        display.note(f"Playing {counted(episodes, 'episode')} with {agent}, into {folder.path}")
        if self._watch:
            from green_service.console.serving import open_in_browser, watching

            url = self._shown.enter_context(watching(folder.path))
            display.note(f"Watch it at {url}")
            open_in_browser(url)
        self._begin(run, episodes)

    async def episode_ended(self, episode: EpisodeResult) -> None:
        self._outcomes[episode.outcome] += 1
        count = self._bar.advance(f"{self._outcomes[Outcome.PASSED]} passed")
        if self._bar.is_hidden or episode.outcome in ERROR_OUTCOMES or episode.violations:
            name = f"{episode.task_name} seed {episode.seed}"
            display.note(f"{count} {name}: {episode.outcome} {episode.error}".strip())
            for violation in violation_lines(episode):
                display.note(f"    {violation}", "red")

    async def judging_starts(self, run: Run, verdicts: int, announcement: str) -> None:
        self._shown.close()
        display.note(announcement)
        self._begin(run, verdicts)

    def verdict_given(self, planned: PlannedEpisode, judgement: Judgement) -> None:
        count = self._bar.advance("judged")
        verdict = judgement.verdict
        if self._bar.is_hidden or verdict.passed is None:
            name = f"{planned.task_name} seed {planned.seed} {judgement.rubric or ''}".rstrip()
            said = {True: "satisfied", False: "not satisfied", None: f"undecided. {verdict.reason}"}
            display.note(f"{count} {name}: {said[verdict.passed]}")

    def _begin(self, run: Run, total: int) -> None:
        """From here on there is work to keep, so a signal stops the run in good order."""
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, run.interrupt)
        self._bar = self._shown.enter_context(closing(display.ProgressBar(total)))
