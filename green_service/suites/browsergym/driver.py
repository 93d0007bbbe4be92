"""Plays any task that is registered with BrowserGym, through its own set-up and evaluator."""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium
from playwright.sync_api import Error

from green_service.browser.compat import fibers
from green_service.browser.drivers import Driver, EvaluatorFailed, TaskStatus
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.browser.read import goal_images as goals
from green_service.net.addresses import host_port
from green_service.records.worker_messages import EnvironmentFault, EpisodeSpec
from green_service.suites.browsergym.modules import allowed_modules
from green_service.suites.browsergym.published import BenchmarkSetup
from webassay.errors import InputError, StopRun, WebassayError
from webassay.protocol import goal_image_name
from webassay.redaction import Redactor

logger = logging.getLogger(__name__)

_OBSERVATION_DELAY = 0.5


class BrowserGymDriver(Driver):
    """Plays one episode through the task object that BrowserGym's registry makes."""

    secret_variables: tuple[str, ...] = ()
    """What these hold is kept out of error messages."""

    def __init__(self, spec: EpisodeSpec) -> None:
        super().__init__(spec)
        self.setup = BenchmarkSetup.model_validate(spec.task.setup)
        # Not the episode's vault, which would also blank such a word wherever a page has it.
        self._error_redactor = Redactor(map(os.environ.get, self.secret_variables))
        self._is_set_up = False
        self._folder = TemporaryDirectory()
        with self._blaming(f"Loading {self.setup.benchmark}"):
            self.load()
            # BrowserGym's environment starts nothing until it is reset. It holds the task's maker.
            env: Any = gymnasium.make(f"browsergym/{self.setup.id}", disable_env_checker=True)
            env = env.unwrapped
            self.task = env.task_entrypoint(seed=spec.seed, **env.task_kwargs)

        def wanted(name: str) -> Any:
            return getattr(env, name) or getattr(self.task, name)

        self.viewport = wanted("viewport")
        self._timeout = wanted("timeout")
        self._slow_motion_seconds = (wanted("slow_mo") or 0) / 1000
        self.stock_wait_seconds = _OBSERVATION_DELAY + self._slow_motion_seconds
        self.context_options = {n: wanted(n) for n in ("locale", "timezone_id") if wanted(n)}
        self.required_hosts = {host_port(str(self.setup.addresses[v])) for v in self.setup.needed}

    def load(self) -> None:
        """Imports the module that registers the task, if the operator has allowed it."""
        if self.setup.benchmark not in allowed_modules(os.environ):
            raise InputError("WEBASSAY_BENCHMARK_MODULES does not name it")
        import_module(self.setup.benchmark)

    def set_up(self, tab: Tab) -> list[Json]:
        context = tab.page.context
        context.set_default_timeout(self._timeout)
        self._is_set_up = True
        with self._blaming("Its set-up"), self._at_published_pace():
            goal, _ = self.task.setup(tab.page)
            parts = goal if isinstance(goal, list) else [{"type": "text", "text": goal or ""}]
            pictures = goals.pictures_in(parts, context)
        self.goal_images = goals.fitted(pictures)
        for index, picture in enumerate(pictures):
            file = Path(self._folder.name, goal_image_name(index))
            file.write_bytes(picture)
            self.uploads[file.name] = str(file)
        return parts

    def progress(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        before = tab.page.context.pages
        try:
            with self._at_published_pace():
                reward, done, message, info = self.task.validate(tab.page, list(chat))
        except Error:  # The page may only have been changing, and is then read again.
            raise
        except StopRun:  # Its judge would fail every later episode too.
            raise
        except (Exception, SystemExit) as error:
            raise EvaluatorFailed(self._failure("The evaluator", error)) from None
        finally:  # What the evaluator opened could show the agent where it looks.
            for page in tab.page.context.pages:
                if page not in before and page.opener() is None:
                    page.close()
        detail = info.get("error", "") if isinstance(info, dict) else ""
        return TaskStatus(float(reward), bool(done), str(detail), message=str(message or ""))

    def glance(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        """Reports nothing, since an evaluator may open pages, change its state or cost money."""
        return TaskStatus()

    def wind_up(self) -> None:
        if not self._is_set_up:
            return
        self._is_set_up = False
        try:
            with self._blaming(f"The teardown of {self.setup.id}"):
                self.task.teardown()
        except EnvironmentFault as fault:  # The episode has been graded, and that stands.
            logger.error("%s", fault)

    def close(self) -> None:
        self.wind_up()
        self._folder.cleanup()

    def _at_published_pace(self) -> AbstractContextManager[None]:
        """Applies BrowserGym's slow motion, which set-ups and evaluators rely on to load pages."""
        if self.spec.published:
            return fibers.slow_motion(self._slow_motion_seconds)
        return nullcontext()

    @contextmanager
    def _blaming(self, doing: str) -> Iterator[None]:
        """Turns whatever the benchmark's code raises into a fault of the environment."""
        try:
            yield
        except (Exception, SystemExit) as error:
            raise EnvironmentFault(self._failure(doing, error)) from None

    def _failure(self, doing: str, error: BaseException) -> str:
        # A browser's error and one of ours say all there is to say. Another shows a fault in code.
        if not isinstance(error, Error | WebassayError):
            logger.error("%s failed in %s", doing, self.setup.id, exc_info=error)
        said = self._error_redactor.hide(str(error))
        return f"{doing} failed with {type(error).__name__}: {' '.join(said.split())}"
