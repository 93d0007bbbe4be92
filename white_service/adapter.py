"""Serves a BrowserGym `Agent` subclass unchanged."""

import io
import json
import sys
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from browsergym.core.action.highlevel import HighLevelActionSet
from PIL import Image

from webassay.actions import NOT_IN_BROWSERGYM, SUBSETS
from webassay.errors import InputError, WebassayError
from webassay.protocol import AgentProfile, Observation, Reply, Usage
from white_service.loading import load_agent_source

_INTERFACE = ("action_set", "obs_preprocessor", "get_action")
# BrowserGym's parser is one shared pyparsing grammar, which is not safe across threads.
_PARSER_LOCK = threading.Lock()


def adapt(reference: str) -> tuple[Callable[[], "AdaptedAgent"], AgentProfile]:
    """Returns the function that makes each episode's agent, and the profile for its card.

    It makes one agent at once, so that a mistake shows before any episode. Raises InputError.
    """
    # The first line of standard output is the server's address.
    with redirect_stdout(sys.stderr):
        source = load_agent_source(reference)
        name = reference.rpartition(":")[2]
        try:
            sample = _make_agent(source, Observation(goal="", actions=list(SUBSETS["bid"])))
        except Exception as error:
            raise InputError(
                f"{name}() failed: {type(error).__name__}: {error}. The class must work without "
                "arguments; a small subclass can supply them."
            ) from None
    if missing := [member for member in _INTERFACE if not hasattr(sample, member)]:
        raise InputError(
            f"{name} has no {', '.join(missing)}. Derive it from browsergym.experiments.Agent."
        )
    subsets = _subsets_of(name, sample.action_set)
    profile = AgentProfile(
        name=name,
        description=f"The BrowserGym agent {name}.",
        observe=["raw", "screenshot"],
        # One that is told its benchmark takes the benchmark's actions, as it does in AgentLab.
        actions=None if hasattr(source, "set_benchmark") else subsets,
    )
    return lambda: AdaptedAgent(partial(_make_agent, source)), profile


def _make_agent(source: Any, first: Observation) -> Any:
    """Makes an episode's agent from its class, or from AgentLab's `AgentArgs`."""
    made = source() if isinstance(source, type) else deepcopy(source)
    if hasattr(made, "set_benchmark"):
        made.set_benchmark(_benchmark(first), False)  # False: no demo mode
    return made.make_agent() if hasattr(made, "make_agent") else made


def _benchmark(first: Observation) -> Any:
    """Describes the episode's benchmark as BrowserGym does, but without its list of tasks."""
    # Imported only here, since they need pandas. AgentLab brings that.
    import pandas
    from browsergym.experiments.benchmark import Benchmark, HighLevelActionSetArgs

    allowed = set(first.actions or SUBSETS["bid"]).intersection(set().union(*SUBSETS.values()))
    allowed -= NOT_IN_BROWSERGYM
    return Benchmark(
        name=first.benchmark or "webassay",
        high_level_action_set_args=HighLevelActionSetArgs(
            subsets=_covering_subsets(allowed), multiaction=False, retry_with_force=True
        ),
        is_multi_tab="new_tab" in allowed,
        supports_parallel_seeds=True,
        env_args_list=[],
        backends=[],
        task_metadata=pandas.DataFrame({"task_name": []}),
    )


def _subsets_of(class_name: str, action_set: object) -> list[str]:
    """Returns the subsets of an action set, which does not remember what it was built from."""
    if not isinstance(action_set, HighLevelActionSet):
        raise InputError(
            f"{class_name}.action_set must be a HighLevelActionSet: replies are never run as code."
        )
    names = set(action_set.action_set) - {"noop"}
    if custom := names.difference(*SUBSETS.values()) | (names & NOT_IN_BROWSERGYM):
        raise InputError(
            f"{class_name} has custom actions, which green cannot run: {', '.join(sorted(custom))}."
            " Take them out of its action_set."
        )
    return _covering_subsets(names)


def _covering_subsets(names: set[str]) -> list[str]:
    """Returns few subsets that hold all of these actions, and as few others as can be."""
    chosen = []
    uncovered = set(names)
    while uncovered:
        # The best subset adds the fewest unwanted actions, and then covers the most wanted ones.
        *_, best = min(
            (len(actions - names), -len(actions & uncovered), subset)
            for subset, actions in SUBSETS.items()
            if actions & uncovered
        )
        chosen.append(best)
        uncovered -= SUBSETS[best]
    return chosen


class AdaptedAgent:
    """Plays one episode with a BrowserGym agent, which is made at the first step."""

    def __init__(self, make_agent: Callable[[Observation], Any]) -> None:
        self._make_agent = make_agent
        self._agent: Any = None
        self._started = time.time()
        self._chat_times: list[float] = []
        self._last_action = ""
        self._parse_error = ""
        self._queued: list[str] = []

    def act(self, observation: Observation) -> Reply:
        if self._agent is None:
            self._agent = self._make_agent(observation)
        # Green runs one call a step, so the rest of a multi-action waits; an error ends it.
        if self._queued and not observation.last_action_error and not observation.dialog:
            return Reply(action=self._queued.pop(0))
        if observation.dialog:  # BrowserGym's agents never see one: Playwright dismisses it
            return Reply(action="dismiss_dialog()")
        action, info = self._agent.get_action(
            self._agent.obs_preprocessor(self._browsergym_observation(observation))
        )
        info = info or {}
        reasoning = str(info.get("think") or "")
        self._last_action = action
        self._parse_error = ""
        try:
            calls = ["finish()"] if action is None else self._calls(action)
        except Exception as error:  # As in BrowserGym, it costs a step and the agent is told.
            calls = ["noop(0)"]
            self._parse_error = f"{type(error).__name__}: {error}"
            reasoning = f"{reasoning}\n{action!r} was not run. {self._parse_error}".strip()
        self._queued = calls[1:]
        return Reply(action=calls[0], reasoning=reasoning, usage=_usage(info.get("stats") or {}))

    def _calls(self, action: str) -> list[str]:
        """Returns the calls that the agent's action set would run. The code is read, never run."""
        action_set = self._agent.action_set
        with _PARSER_LOCK:
            code: str = action_set.to_python_code(action)
        return code.removeprefix(action_set.python_includes).strip().split("\n")

    def _browsergym_observation(self, observation: Observation) -> dict[str, Any]:
        if observation.raw is None or observation.screenshot is None:
            raise WebassayError(
                "A BrowserGym agent needs raw.json and screenshot.png, and this step lacks one. "
                "Either --observe leaves out raw or screenshot, or the page is too large: its "
                "raw form may be 256 MB."
            )
        raw = json.loads(observation.raw)
        now = time.time()
        # Green sends no times, so a chat message gets the time at which it was first seen.
        self._chat_times += [now] * (len(observation.chat_messages) - len(self._chat_times))
        chat = zip(observation.chat_messages, self._chat_times, strict=False)
        return {
            "chat_messages": tuple(entry.model_dump() | {"timestamp": at} for entry, at in chat),
            "goal": observation.goal,
            "goal_object": tuple(raw["goal_object"]),
            "open_pages_urls": tuple(observation.open_pages_urls),
            "open_pages_titles": tuple(observation.open_pages_titles),
            "active_page_index": np.asarray([observation.active_page_index]),
            "url": observation.url,
            "screenshot": np.array(Image.open(io.BytesIO(observation.screenshot)).convert("RGB")),
            "dom_object": raw["dom_object"],
            "axtree_object": raw["axtree_object"],
            "extra_element_properties": raw["extra_element_properties"],
            "focused_element_bid": observation.focused_element_bid,
            "last_action": self._last_action,
            "last_action_error": self._parse_error or observation.last_action_error,
            "elapsed_time": np.asarray([now - self._started]),
        }


def _usage(stats: dict[str, Any]) -> Usage | None:
    usage = Usage(
        input_tokens=stats.get("input_tokens"),
        output_tokens=stats.get("output_tokens"),
        cost_usd=stats.get("cost"),
    )
    return usage if usage != Usage() else None
