"""Provides an agent that does nothing. A task that it passes is broken."""

from webassay.protocol import NO_MODEL, AgentProfile, Observation, Reply, Usage


class NoopAgent:
    """Answers every step with `noop(0)`."""

    profile = AgentProfile(
        name="webassay noop agent (no model)",
        description="Does nothing at every step.",
        observe=["axtree"],
        model=f"{NO_MODEL} (noop)",
    )

    def act(self, observation: Observation) -> Reply:
        return Reply(action="noop(0)", usage=Usage(model=self.profile.model))
