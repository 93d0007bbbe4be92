"""Runs many episodes on one thread, by way of Playwright's private names.

Sync Playwright is an asyncio loop in one greenlet, and callers in others. So each episode's call
can have a greenlet (a fiber) of its own, and any wait that goes through this module, or through
Playwright, lets the others run. `time.sleep` would stop them all.

It serves both Playwright 1.44, which BrowserGym pins, and the current release.
"""

import asyncio
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from inspect import FrameInfo
from types import FrameType, SimpleNamespace
from typing import Any, TypeVar

from greenlet import greenlet
from playwright._impl import _sync_base
from playwright.sync_api import Playwright, sync_playwright

T = TypeVar("T")

_SLOWED_CALLS = {
    *("goto", "goBack", "goForward", "reload"),
    *("blur", "focus", "hover", "click", "dblclick", "tap"),
    *("check", "uncheck", "fill", "type", "press", "selectOption", "selectText", "setInputFiles"),
    *("dispatchEvent", "dragAndDrop", "scrollIntoViewIfNeeded", "touchscreenTap"),
    *("keyboardDown", "keyboardUp", "keyboardPress", "keyboardType", "keyboardInsertText"),
    *("mouseMove", "mouseDown", "mouseUp", "mouseClick", "mouseWheel"),
}
"""The calls after which Playwright's own `slow_mo` pauses."""

_IS_OLD = find_spec("playwright._impl._connection") is not None
"""Whether this is a Playwright from before its Python client was rewritten, as 1.44 is."""
_channels = import_module(f"playwright._impl.{'_connection' if _IS_OLD else 'channel_owner'}")

_MOST_THREADS = 64
"""More than a worker's episodes, so that none waits for the thread of one whose page has hung."""

_playwright: Playwright
_this_thread = threading.local()
_threads = ThreadPoolExecutor(
    _MOST_THREADS, initializer=lambda: setattr(_this_thread, "is_helper", True)
)


def start(on_exit: Callable[[], None]) -> Playwright:
    """Starts Playwright, and returns it. `on_exit` is called if its Node process dies."""
    global _playwright
    if _IS_OLD:
        _read_stacks_cheaply()
    manager = sync_playwright()
    _playwright = manager.start()
    client = getattr(manager, "_connection" if _IS_OLD else "_client")
    # Without Playwright's Node process, no waiting fiber would ever get its answer.
    lost = client._transport.on_error_future
    lost.add_done_callback(lambda _: on_exit())
    return _playwright


def _read_stacks_cheaply() -> None:
    """Keeps Playwright from reading the whole stack, with its source, five times in every call."""
    cheap = {
        "inspect": SimpleNamespace(stack=_calling_frames, FrameInfo=FrameInfo),
        "traceback": SimpleNamespace(**{**vars(traceback), "extract_stack": list}),
    }
    vars(_sync_base).update(cheap)
    vars(_channels).update(cheap)


def _calling_frames() -> list[FrameInfo]:
    """Returns just enough of the stack for Playwright to name the call in its error messages."""
    frames: list[FrameInfo] = []
    frame: FrameType | None = sys._getframe(1)
    while frame and len(frames) < 3:
        code = frame.f_code
        frames.append(FrameInfo(frame, code.co_filename, frame.f_lineno, code.co_name, None, None))
        frame = frame.f_back
    return frames


def spawn(function: Callable[..., T], *args: Any) -> "asyncio.Future[T]":
    """Calls a blocking function in a new fiber, and returns the future of its result."""
    future: asyncio.Future[T] = _playwright._loop.create_future()
    # A fiber may be abandoned, as when a dialog interrupts it. Its error is then of no interest.
    # Reading the error keeps asyncio from logging it.
    future.add_done_callback(lambda done: done.cancelled() or done.exception())

    def run() -> None:
        try:
            result = function(*args)
        except Exception as error:
            if not future.done():
                future.set_exception(error)
        else:
            if not future.done():
                future.set_result(result)

    _playwright._loop.call_soon(greenlet(run, parent=_playwright._dispatcher_fiber).switch)
    return future


def wait(awaitable: Awaitable[T]) -> T:
    """Blocks this fiber alone until the awaitable is done, and returns its result."""

    async def waiting() -> T:
        return await awaitable

    if getattr(_this_thread, "is_helper", False):
        return asyncio.run_coroutine_threadsafe(waiting(), _playwright._loop).result()
    result: T = _playwright._sync(waiting())
    return result


def in_thread(work: Callable[[], T]) -> T:
    """Does a long computation in a thread, so that the other fibers go on, and returns its result.

    The work may call `wait`, and so send DevTools commands. It must not call Playwright or `spawn`.
    """
    return wait(_playwright._loop.run_in_executor(_threads, work))


def wait_all(futures: "Collection[asyncio.Future[Any]]", seconds: float | None = None) -> None:
    """Blocks this fiber until all the futures are done, or for `seconds` at most."""
    if futures:
        wait(asyncio.wait(futures, timeout=seconds))


def wait_for_event(event: asyncio.Event, seconds: float) -> None:
    """Blocks this fiber until the event is set, or for `seconds` at most."""
    with suppress(TimeoutError):
        wait(asyncio.wait_for(event.wait(), seconds))


@contextmanager
def slow_motion(seconds: float) -> Iterator[None]:
    """Pauses after each call that acts, as `slow_mo` does, which only a launch can set.

    It slows every fiber, so it is for a worker that hosts one episode.
    """
    name = "send" if _IS_OLD else "_call"
    send = getattr(_channels.Channel, name)

    async def pause_after(call: Awaitable[T]) -> T:
        result = await call
        await asyncio.sleep(seconds)
        return result

    def send_and_pause(channel: object, method: str, *args: Any, **options: Any) -> Any:
        call = send(channel, method, *args, **options)
        return pause_after(call) if method in _SLOWED_CALLS else call

    setattr(_channels.Channel, name, send_and_pause)
    try:
        yield
    finally:
        setattr(_channels.Channel, name, send)
