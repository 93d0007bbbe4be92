"""What a front end provides for a run: its resources, and an observer of its progress."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from green_service.episode.cdp_endpoints import CdpEndpoint, on_loopback
from green_service.episode.mcp_endpoints import McpEndpoint, mcp_on_loopback
from green_service.records.judgement import Judgement
from green_service.records.plan import PlannedEpisode
from green_service.records.result import EpisodeResult
from green_service.runs.interleaving import Interleaver
from green_service.workers.pool import Pool

if TYPE_CHECKING:
    from green_service.runs.run import Run


class RunObserver:
    """Is told how a run is going. A front end overrides what it wants to show."""

    def note(self, text: str) -> None:
        """Takes a remark that is for the user now, and not for the result."""

    def warn(self, text: str) -> None:
        """Takes a warning about this resume of a run. The run's folder does not keep it."""

    async def playing_starts(self, run: "Run", episodes: int) -> None:
        """Is called once the run is ready, with the number of episodes that are due."""

    async def episode_ended(self, episode: EpisodeResult) -> None:
        """Is called after an episode's last attempt."""

    async def judging_starts(self, run: "Run", verdicts: int, announcement: str) -> None:
        """Is called before a judge is asked for so many verdicts."""

    def verdict_given(self, planned: PlannedEpisode, judgement: Judgement) -> None:
        """Is called when a judgement has been stored."""


@dataclass(frozen=True)
class RunHost:
    """The things that a run uses and does not own."""

    pool: Pool
    environ: Mapping[str, str]
    observer: RunObserver = field(default_factory=RunObserver)
    cdp_endpoint: CdpEndpoint = on_loopback
    allow_code: bool = False
    """Whether the operator lets task files' `python` checks run. No request or plan can say so."""
    mcp_endpoint: McpEndpoint = mcp_on_loopback
    interleaver: Interleaver | None = None
    """Set if several runs are to be kept in step."""
