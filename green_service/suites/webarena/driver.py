"""Plays BrowserGym's tasks of the WebArena family."""

import os
import re
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from green_service.browser.compat import fibers
from green_service.browser.compat.closing import delayed_closing
from green_service.browser.drivers import TaskStatus
from green_service.browser.engine.cdp import Json
from green_service.browser.engine.tab import Tab
from green_service.suites.browsergym.driver import BrowserGymDriver
from green_service.suites.webarena.deployments import ARENAS, RESET_TOKEN
from webassay.models.addresses import NO_KEY
from webassay.protocol import goal_image_name

_ASK_JUDGE = "generate_from_openai_chat_completion"
_LOCAL_PATH = re.compile(r"local path: \w*Path\('[^']*input_image_(\d+)\.\w+'\)")


class WebArenaDriver(BrowserGymDriver):
    """Gives the package its sites' addresses and our judge, and keeps its answers from the agent."""

    secret_variables = (RESET_TOKEN,)

    def load(self) -> None:
        arena = ARENAS[self.setup.benchmark]
        # The package insists on every variable, even for a site that the task never opens.
        for site in arena.sites:
            variable = arena.variable(site)
            unused = f"http://{site.replace('_', '-')}.invalid"
            os.environ[variable] = self.setup.addresses[variable] or unused
        os.environ[RESET_TOKEN] = os.environ.get(RESET_TOKEN) or "no-token-was-set"
        # VisualWebArena cannot be imported without a key, though its own client is never called.
        os.environ["OPENAI_API_KEY"] = os.environ.get("OPENAI_API_KEY") or NO_KEY
        warnings.filterwarnings("ignore", module="beartype")  # about the package's own type hints
        import_module(f"browsergym.{self.setup.benchmark}")

    def set_up(self, tab: Tab) -> list[Json]:
        with self._blaming("Loading its evaluator"):
            # Only now: these modules read the variables that making the task has set.
            if (helpers := ARENAS[self.setup.benchmark].helpers) and self.setup.judge_model:
                vars(import_module(helpers))[_ASK_JUDGE] = self._ask_judge
            if self.setup.benchmark == "visualwebarena":
                _load_captioner_on_first_use()
        with delayed_closing(tab.page, self.task.slow_mo):
            goal = super().set_up(tab)
        self._answers_file = Path(self.task.config_file)
        self._answers = self._answers_file.read_bytes()
        self._answers_file.unlink()
        self._evaluator = self.task.evaluator
        self.task.evaluator = self._evaluate
        return [_with_attachment_names(part) for part in goal]

    def first_progress(self, tab: Tab) -> TaskStatus:
        return TaskStatus(probes={"site_was_reset": "resets" in self.spec.task.tags})

    def progress(self, tab: Tab, chat: list[Json]) -> TaskStatus:
        self._has_answer = chat[-1]["role"] in ("assistant", "infeasible")
        return super().progress(tab, chat)

    def _ask_judge(self, messages: Sequence[Any], **_: object) -> str:
        """Takes the place of the package's own call, whose model and settings are out of date."""
        from green_service.suites.webarena.judge import AnswerJudge

        judge = AnswerJudge(str(self.setup.judge_model), os.environ, may_replace=False)
        return fibers.wait(judge.ask(messages))

    def _evaluate(self, **arguments: Any) -> Any:
        if self.setup.judge_model and not self._has_answer:
            judges_answer = "fuzzy_match" in (self.task.config["eval"]["reference_answers"] or {})
            # A few tasks have the judge read a page instead, and it does so once, at the end.
            if judges_answer or not (self.is_last_step or self.spec.drive):
                return 0.0
        # The answers are on disk only while the agent is waiting.
        self._answers_file.write_bytes(self._answers)
        try:
            return self._evaluator(**arguments)
        finally:
            self._answers_file.unlink()


def _with_attachment_names(part: Json) -> Json:
    """Returns a part of a goal, with each image's local path replaced by its attachment's name."""

    def attachment(local_path: re.Match[str]) -> str:
        return f"attachment: {goal_image_name(int(local_path[1]) - 1)!r}"

    return part | {"text": _LOCAL_PATH.sub(attachment, part["text"])} if "text" in part else part


@cache
def _load_captioner_on_first_use() -> None:
    """Keeps every set-up from loading a model of several gigabytes, which few tasks use."""
    images = import_module("visualwebarena.evaluation_harness.image_utils")
    load = cache(images.get_captioning_fn)

    def lazily(**settings: Any) -> Any:
        return lambda *args, **options: load(**settings)(*args, **options)

    vars(images)["get_captioning_fn"] = lazily
