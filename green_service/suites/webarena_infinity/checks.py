"""The checks that put an application's recorded state to the benchmark's own verifier."""

import os
from typing import Literal

from pydantic import Field, JsonValue

from green_service.grading.check import Check, LiveEpisode
from green_service.records.episode import EpisodeRecord, Step
from green_service.records.verdict import Verdict
from green_service.suites.webarena_infinity.site import LAST_STAMP, SITE, InfinitySite
from green_service.suites.webarena_infinity.source import Source
from green_service.suites.webarena_infinity.verifiers import Finding, run_verifier
from webassay.errors import InputError


class _OnVerifier(Check):
    """Names a verifier, and holds none of its code.

    The code comes from the pinned download or from the user's own checkout. So neither a task file
    nor a stored run can bring code of its own.
    """

    application: str = Field(pattern=r"^\w[\w.-]{0,99}$")
    verifier: str = Field(max_length=200)
    """Its path in the application's folder."""
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    timeout: float = Field(default=30, gt=0, le=600)
    """In seconds."""

    def _run(self, episode: EpisodeRecord, step: Step) -> Finding:
        """Runs the verifier on a step's state. Raises InputError if it is not on this machine."""
        state = episode.probe(f"site:{SITE}", step)["state"]
        application = Source(os.environ).application(self.application)
        is_there = self.verifier in application.files
        if not (is_there and application.file_hash(self.verifier) == self.sha256):
            raise InputError(
                f"apps/{self.application}/{self.verifier} has changed since the run was planned. "
                "Restore it, or start a new run."
            )
        return run_verifier(application.files[self.verifier], state, self.timeout)


class InfinityVerifier(_OnVerifier):
    """Passes when a WebArena-Infinity verifier accepts the application's final state."""

    kind: Literal["infinity_verifier"] = "infinity_verifier"

    def read(self, live: LiveEpisode) -> JsonValue:
        """Waits for the last state that the page has sent, and returns whether it has arrived."""
        site = live.sites[SITE]
        assert isinstance(site, InfinitySite)
        return bool(live.wait(site.wait_for_state(live.page.evaluate(LAST_STAMP))))

    def grade(self, episode: EpisodeRecord) -> Verdict:
        if not self.recorded(episode):
            return Verdict.unknown("the last state that the application sent did not arrive")
        final = self._run(episode, episode.last_step)
        if final.kind == "broken":
            return Verdict.unknown(f"the verifier gave no verdict: {final.message}")
        if final.kind != "raised":
            return Verdict.of(final.kind == "passed", final.message)
        # The benchmark counts an exception as a failure. That is the agent's doing only if the
        # verifier could cope with the state that the agent was given.
        if self._run(episode, episode.steps[0]).kind in ("passed", "failed"):
            return Verdict.of(False, f"the agent's changes made the verifier raise {final.message}")
        return Verdict.unknown(f"the verifier raised {final.message}, and fails with no action too")


class InfinityNeedsAction(_OnVerifier):
    """Passes when a WebArena-Infinity verifier does not accept the application's first state."""

    kind: Literal["infinity_needs_action"] = "infinity_needs_action"

    def grade(self, episode: EpisodeRecord) -> Verdict:
        first = self._run(episode, episode.steps[0])
        if first.kind == "broken":
            return Verdict.unknown(f"the verifier gave no verdict: {first.message}")
        if first.kind == "passed":
            return Verdict.of(False, "the verifier passes this task when nothing is done")
        return Verdict.of(True, "the verifier does not pass this task when nothing is done")
