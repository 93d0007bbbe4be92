"""The same environment for Gymnasium's synchronous loops."""

import asyncio
import atexit
import base64
import io
import json
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

import gymnasium
import numpy
from gymnasium.envs.registration import EnvSpec
from PIL import Image

from green_service.extensions import warning_on_failure
from green_service.gym.env import Env, Info, make
from green_service.gym.outputs import Observation
from green_service.records.episode import StopReason
from green_service.tasks.suite import installed_suites, naming_suite
from webassay.errors import InputError

T = TypeVar("T")

_CHANNELS = ["axtree", "html", "screenshot", "raw"]


def register() -> None:
    """Registers the suites' tasks with Gymnasium."""
    for suite in installed_suites():
        with warning_on_failure(), naming_suite(suite.name, "register with Gymnasium"):
            for id, task in suite.gymnasium_ids().items():
                # Not gymnasium.register, which searches the whole registry each time.
                spec = EnvSpec(
                    id, f"{__name__}:GymnasiumEnv", kwargs={"task": task}, disable_env_checker=True
                )
                gymnasium.registry.setdefault(id, spec)


class _Anything(gymnasium.Space[Any]):
    def contains(self, x: Any) -> bool:
        return True


class GymnasiumEnv(gymnasium.Env[Info, Any]):
    """Takes `gym.make`'s arguments. Actions are parsed as data, so `action_mapping` is not used."""

    def __init__(self, task: str, action_mapping: object = None, **settings: Any) -> None:
        self.observation_space, self.action_space = _Anything(), _Anything()
        self._arguments: Info = {"task": task, "observe": _CHANNELS} | settings
        make(**self._arguments)  # It starts nothing, and names any mistake now.
        self._env: Env | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Info, Info]:
        super().reset(seed=seed)
        observation, info = self._wait(self._reset(seed))
        return _as_browsergyms(observation), info

    def step(self, action: Any) -> tuple[Info, float, bool, bool, Info]:
        if not self._env:
            raise InputError("Call reset() first.")
        observation, reward, done, info = self._wait(self._env.step(action))
        truncated = info["stop_reason"] is StopReason.STEP_LIMIT
        return _as_browsergyms(observation), reward, done and not truncated, truncated, info

    def close(self) -> None:
        atexit.unregister(self.close)
        if self._loop.is_closed():
            return
        try:
            if self._env:
                self._wait(self._env.close())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _reset(self, seed: int | None) -> tuple[Observation, Info]:
        seeded: Info = self._arguments | ({} if seed is None else {"seed": seed})
        self._env = self._env or await make(**seeded)
        return await self._env.reset(seed=seed)

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed():
            work.close()
            raise InputError("This environment is closed. Make a new one.")
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


def _as_browsergyms(observation: Observation) -> Info:
    fields: Info = observation.model_dump() | json.loads(observation.raw or "{}")
    if observation.screenshot:
        picture = Image.open(io.BytesIO(base64.b64decode(observation.screenshot)))
        fields["screenshot"] = numpy.array(picture.convert("RGB"))
    return fields
