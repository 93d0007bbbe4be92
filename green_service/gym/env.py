"""An environment that the caller steps. Its episodes make one run, in the usual folder."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable, Generator, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from time import monotonic
from typing import Any, Self, TypeVar

from green_service.episode.episode import Episode
from green_service.episode.mcp_endpoints import mcp_on_loopback
from green_service.gym.arguments import Named, check_names, choose, results_folder
from green_service.gym.outputs import Evaluation, Observation, evaluation_of, info_of
from green_service.records.config import Config
from green_service.records.episode import StopReason
from green_service.records.plan import PlannedEpisode, Status
from green_service.records.worker_messages import EnvironmentFault
from green_service.runs.host import RunHost
from green_service.runs.live import serve_live_view
from green_service.runs.request import RunRequest
from green_service.runs.run import Run
from green_service.store.progress import ProgressWriter
from green_service.workers.pool import Pool
from webassay.answers import Answer, reply_text
from webassay.errors import InputError

Info = dict[str, Any]
T = TypeVar("T")

# A person at a notebook has no deadline.
_DEFAULTS = {"episode_timeout": 86_400}
_ONE_EPISODE = {"repeats": 1, "shard_index": 0, "num_shards": 1}


def make(
    task: Named,
    *,
    seed: int = 0,
    cdp: bool = False,
    headless: bool = True,
    out: str | os.PathLike[str] | None = None,
    vars: Mapping[str, object] | None = None,
    allow_code: bool = False,
    **settings: Any,
) -> "Env":
    """Makes an environment for one task. Await it, or enter it with `async with`.

    `settings` are config keys, such as `max_steps`. `vars` and `allow_code` are a task file's
    `--var` and `--allow-code`.
    """
    settings = _DEFAULTS | settings | {"seeds": [seed], "drive": cdp}
    return Env(task, settings, headless, out, vars=vars, allow_code=allow_code)


class Env:
    """One task, which the caller steps. Each reset adds an episode to the environment's run."""

    def __init__(
        self,
        task: Named,
        settings: Info,
        headless: bool,
        out: str | os.PathLike[str] | None,
        *,
        vars: Mapping[str, object] | None = None,
        allow_code: bool = False,
    ) -> None:
        check_names(settings, Config.settings())
        config, tasks = choose([task], settings | _ONE_EPISODE, vars)
        if len(tasks) != 1:
            raise InputError(
                f"An environment holds one task, and that names {len(tasks)}, such as "
                f"{tasks[0].name!r}. Pick one with task_ids=, or use evaluate()."
            )
        self._request = RunRequest(config=config, tasks=tasks, agent=None, shows_screenshots=True)
        self._out = results_folder(out)
        self._pool = Pool(os.environ, headed=not headless)
        self._host = RunHost(self._pool, os.environ, allow_code=allow_code)
        self._held = AsyncExitStack()
        self._episode: Episode | None = None
        self._turn = asyncio.Lock()
        self._is_closed = False
        self._has_ended = asyncio.Event()
        self._view = ""
        self._mcp_url = ""
        self._mcp_endpoint = AsyncExitStack()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        if self._is_closed:
            raise InputError("This environment is closed. Make a new one.")
        if not self._episode:
            try:
                await self._open()
            except BaseException:
                await self.close()
                raise
            self._guard = asyncio.create_task(self._close_if_forgotten())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def url(self) -> str:
        """The CDP endpoint of this episode's browser. A reset that starts again changes it."""
        url = self._current.cdp_url
        if not url:
            raise InputError("This environment has no CDP endpoint. Make it with cdp=True.")
        return url

    @property
    def mcp_url(self) -> str:
        """The MCP endpoint of this episode. A reset that starts again changes it."""
        if not (self._current and self._mcp_url):
            raise InputError("This environment has no MCP endpoint. Make it with mcp=True.")
        return self._mcp_url

    @property
    def run_folder(self) -> Path:
        """The run's folder, for `webassay report`, `judge` and the rest, once the environment is closed."""
        return self._run.folder.path

    async def reset(self, *, seed: int | None = None) -> tuple[Observation, Info]:
        """Starts the task again, by default with the same seed, unless nothing has happened yet."""
        return await self._uninterrupted(lambda: self._reset(seed))

    async def step(self, action: Answer) -> tuple[Observation, float, bool, Info]:
        """Takes an action, or a list of them up to the first that fails.

        The reward of the last step is the whole episode's.
        """
        actions = action if isinstance(action, list | tuple) else [action]
        replies = [reply_text(one) for one in actions]
        try:
            return await self._uninterrupted(lambda: self._step(replies))
        finally:
            replies.clear()  # If it was canceled, the action under way is the last.

    async def evaluate(self) -> Evaluation:
        """Grades the episode as it stands. It does not end it."""
        return await self._uninterrupted(self._evaluate)

    async def stream(self) -> str:
        """Shows the live view, inline in a notebook and otherwise in a browser. Returns its address."""
        from green_service.console.serving import open_in_browser, watching

        index = self._current.planned.index
        self._view = self._view or self._held.enter_context(watching(self.run_folder))
        url = f"{self._view}/runs/{self.run_folder.name}/live/{index}"
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            ipython.display.display(ipython.display.IFrame(url, width="100%", height=640))
        else:
            open_in_browser(url)
        return url

    async def close(self) -> None:
        """Grades the episode, writes the result, and ends the browser. A second call does nothing."""
        self._is_closed = True
        await self._uninterrupted(self._close)

    async def _uninterrupted(self, work: Callable[[], Awaitable[T]]) -> T:
        """Runs one call at a time. It outlasts a cancellation, so that the record misses nothing."""
        await self._turn.acquire()
        working = asyncio.ensure_future(work())
        working.add_done_callback(lambda _: self._turn.release())
        # If the caller has gone, asyncio would log that nobody retrieved the exception.
        working.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(working)

    async def _open(self) -> None:
        self._held.callback(self._pool.close)
        creating = Run.create(self._request, self._out, self._host)
        self._run = await self._held.enter_async_context(creating)
        self._began = monotonic()
        self._held.callback(self._finish_run)
        await self._held.enter_async_context(serve_live_view(self.run_folder, self._frame))
        await self._start_episode()

    async def _start_episode(self) -> None:
        folder = self._run.folder
        planned = folder.plan.episodes[-1]
        episode = self._episode = Episode(folder, planned, self._run.user)
        folder.write_status(Status(seconds=monotonic() - self._began))
        ProgressWriter(folder, [planned]).write([planned.index], None)
        await episode.open(self._pool)
        await self._after_change(episode)
        _raise_any_fault(episode)
        if folder.plan.config.mcp:
            await self._serve_tools(episode)

    async def _serve_tools(self, episode: Episode) -> None:
        from green_service.episode.mcp_tools import EpisodeTools  # Its SDK is slow to import.

        is_over = asyncio.Event()

        async def in_turn(work: Callable[[], Awaitable[object]]) -> None:
            """Does the work, unless a reset or the closing has the turn before it."""
            working = asyncio.ensure_future(self._uninterrupted(work))
            ending = asyncio.ensure_future(is_over.wait())
            await asyncio.wait([working, ending], return_when=asyncio.FIRST_COMPLETED)
            ending.cancel()
            if not working.done():
                working.cancel()
                raise InputError("The episode has ended. This call was not carried out.")
            working.result()

        async def look_again() -> None:
            if not episode.ending:
                await episode.look_again(after_seconds=0)
                if episode.ending:
                    await self._after_change(episode)

        tools = EpisodeTools(
            episode,
            take_step=lambda reply: in_turn(lambda: self._step([reply])),
            look_again=lambda: in_turn(look_again),
        )
        self._mcp_url = await self._mcp_endpoint.enter_async_context(mcp_on_loopback(tools))
        self._mcp_endpoint.callback(is_over.set)

    async def _reset(self, seed: int | None) -> tuple[Observation, Info]:
        episode = self._current
        seed = episode.planned.seed if seed is None else seed
        Config.from_values({"seeds": [seed]})  # It raises for a seed that is out of range.
        is_untouched = len(episode.log.steps) == 1 and not (episode.ending or episode.was_driven)
        if not is_untouched or seed != episode.planned.seed:
            planned = self._run.folder.plan.episodes
            if is_untouched:  # Nothing was done in it, so it is not part of the score.
                await self._mcp_endpoint.aclose()
                await episode.discard()
                planned.pop()
            else:
                await self._end_episode(episode, look=True)
            repeat = sum(earlier.seed == seed for earlier in planned)
            name = episode.planned.task_name
            planned.append(
                PlannedEpisode(index=len(planned), task_name=name, seed=seed, repeat=repeat)
            )
            self._run.folder.write_plan()
            await self._start_episode()
        return Observation.of(*self._current.message), info_of(self._current)

    async def _step(self, replies: list[str]) -> tuple[Observation, float, bool, Info]:
        episode = self._current
        if episode.ending:
            raise InputError(
                f"The episode has ended ({episode.ending.reason}). Call reset() or evaluate()."
            )
        reward = 0.0
        for reply in replies:
            await episode.step([reply], monotonic() - self._shown_at)
            await self._after_change(episode)
            reward += episode.latest.reward
            if episode.ending or episode.log.steps[-1].error:
                break
        _raise_any_fault(episode)
        if episode.grading:
            reward = episode.grading.reward
        return (
            Observation.of(*episode.message),
            reward,
            episode.ending is not None,
            info_of(episode),
        )

    async def _evaluate(self) -> Evaluation:
        await self._catch_up(self._current)
        return await evaluation_of(self._current)

    async def _catch_up(self, episode: Episode) -> None:
        """Records what a CDP client has done."""
        if episode.was_driven and not episode.ending:
            await episode.sample(thorough=True)
            await self._after_change(episode)

    async def _after_change(self, episode: Episode) -> None:
        self._shown_at = monotonic()
        if episode.ending:
            await episode.finish()

    async def _end_episode(self, episode: Episode, *, look: bool) -> None:
        """Grades and closes an episode. Without `look`, a driven browser is not read once more."""
        try:
            await self._mcp_endpoint.aclose()
            if look:
                await self._catch_up(episode)
            if episode.log.steps and not episode.grading:
                await episode.finish()
        finally:
            await episode.close()

    async def _close(self, *, look: bool = True) -> None:
        self._has_ended.set()
        async with self._held:
            if episode := self._episode:
                self._episode = None
                await self._end_episode(episode, look=look)

    def _finish_run(self) -> None:
        self._run.mark_finished(monotonic() - self._began)
        self._run.write_result()

    async def _close_if_forgotten(self) -> None:
        """Closes the environment when `asyncio.run` ends, since that cancels every task."""
        try:
            await self._has_ended.wait()
        except asyncio.CancelledError:
            self._is_closed = True
            await self._uninterrupted(lambda: self._close(look=False))
            raise

    async def _frame(self, index: int) -> bytes:
        episode = self._episode
        return await episode.frame() if episode and episode.planned.index == index else b""

    @property
    def _current(self) -> Episode:
        if self._episode:
            return self._episode
        if self._is_closed:
            raise InputError("This environment is closed. Make a new one.")
        raise InputError("This environment was not awaited: await gym.make(...).")


def _raise_any_fault(episode: Episode) -> None:
    if episode.ending and episode.ending.reason is StopReason.ENVIRONMENT_FAULT:
        raise EnvironmentFault(episode.ending.detail)
