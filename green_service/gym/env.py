"""An environment that the caller steps. Its episodes make one run, in the usual folder."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable, Generator, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from green_service.agents.local import Answer, reply_text
from green_service.gym.outputs import Evaluation, Observation
from green_service.gym.playing import Play
from green_service.gym.run import OpenRun, results_folder
from green_service.gym.tasks import Named, choose
from green_service.workers.pool import Pool
from webassay.errors import InputError

Info = dict[str, Any]
T = TypeVar("T")

# A person at a notebook has no deadline.
_DEFAULTS = {"observe": ["axtree", "html", "screenshot"], "episode_timeout": 86_400}


def make(
    task: Named,
    *,
    seed: int = 0,
    cdp: bool = False,
    headless: bool = True,
    out: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> "Env":
    """Await it, or enter it with `async with`. `settings` are config keys, such as `max_steps`."""
    return Env(task, _DEFAULTS | settings | {"seeds": [seed], "drive": cdp}, headless, out)


class Env:
    def __init__(
        self, task: Named, settings: Info, headless: bool, out: str | os.PathLike[str] | None
    ) -> None:
        config, tasks = choose([task], settings)
        if len(tasks) != 1:
            raise InputError(
                f"An environment holds one task, and that names {len(tasks)}, such as "
                f"{tasks[0].name!r}. Pick one with task_ids=, or use evaluate()."
            )
        pool = Pool(os.environ, headed=not headless)
        self._run, self._turn = OpenRun(config, tasks[0], pool, results_folder(out)), asyncio.Lock()
        self._closed, self._over = False, asyncio.Event()
        self._view = ""

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        if self._closed:
            raise InputError("This environment is closed. Make a new one.")
        if not self._run.play:
            try:
                await self._run.open()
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
        if not (url := self._current.url):
            raise InputError("This environment has no CDP endpoint. Make it with cdp=True.")
        return url

    @property
    def run_folder(self) -> Path:
        """For `webassay report`, `judge` and the rest, once the environment is closed."""
        return self._run.folder.path

    async def reset(self, *, seed: int | None = None) -> tuple[Observation, Info]:
        """Starts the task again, by default with the same seed, unless nothing has happened yet."""
        return await self._whole(lambda: self._reset(seed))

    async def step(
        self, action: Answer | Sequence[Answer]
    ) -> tuple[Observation, float, bool, Info]:
        """A list is taken in order, up to the first that fails. The last reward is the episode's."""
        actions = action if isinstance(action, list | tuple) else [action]
        replies = [reply_text(one) for one in actions]
        try:
            return await self._whole(lambda: self._step(replies))
        finally:
            replies.clear()  # If it was canceled, the action under way is the last.

    async def evaluate(self) -> Evaluation:
        """Grades the episode as it stands. It does not end it."""
        return await self._whole(self._evaluate)

    async def stream(self) -> str:
        """Shows the live view, inline in a notebook and otherwise in a browser. Returns its address."""
        from green_service.console.serving import open_in_browser, watching

        index = self._current.planned.index
        self._view = self._view or self._run.held.enter_context(watching(self.run_folder))
        url = f"{self._view}/runs/{self.run_folder.name}/live/{index}"
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            ipython.display.display(ipython.display.IFrame(url, width="100%", height=640))
        else:
            open_in_browser(url)
        return url

    async def close(self) -> None:
        """Grades the episode, writes the result, and ends the browser. A second call does nothing."""
        self._closed = True
        await self._whole(self._close)

    async def _whole(self, work: Callable[[], Awaitable[T]]) -> T:
        """One at a time. Once begun it outlasts a cancellation, so that the record misses nothing."""
        await self._turn.acquire()
        working = asyncio.ensure_future(work())
        working.add_done_callback(lambda _: self._turn.release())
        working.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(working)

    async def _reset(self, seed: int | None) -> tuple[Observation, Info]:
        play = self._current
        if not (play.is_untouched and seed in (None, play.planned.seed)):
            await self._run.replace(play, play.planned.seed if seed is None else seed)
        return self._current.observation, self._current.info()

    async def _step(self, replies: list[str]) -> tuple[Observation, float, bool, Info]:
        play, reward = self._current, 0.0
        if play.ending:
            raise InputError(
                f"The episode has ended ({play.ending[0]}). Call reset() or evaluate()."
            )
        for reply in replies:
            reward += await play.take(reply)
            if play.ending or play.observation.last_action_error:
                break
        play.raise_any_fault()
        reward = play.evaluation().reward if play.ending else reward
        return play.observation, reward, play.ending is not None, play.info()

    async def _evaluate(self) -> Evaluation:
        await self._current.catch_up()
        return self._current.evaluation()

    async def _close(self, *, look: bool = True) -> None:
        self._over.set()
        await self._run.close(look=look)

    async def _close_if_forgotten(self) -> None:
        """`asyncio.run` cancels every task as it ends, and that takes the browser too."""
        try:
            await self._over.wait()
        except asyncio.CancelledError:
            self._closed = True
            await self._whole(lambda: self._close(look=False))
            raise

    @property
    def _current(self) -> Play:
        if not self._run.play:
            problem = (
                "is closed. Make a new one"
                if self._closed
                else "was not awaited: await gym.make(...)"
            )
            raise InputError(f"This environment {problem}.")
        return self._run.play
