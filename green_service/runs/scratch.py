"""A single episode whose record is thrown away, for trying something out."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from green_service.episode.episode import Episode
from green_service.records.config import Config
from green_service.records.plan import AgentRecord
from green_service.records.task import Task
from green_service.runs.planning import make_plan
from green_service.runs.request import RunRequest
from green_service.store.folder import RunFolder
from webassay.protocol import AgentProfile


@asynccontextmanager
async def scratch_episode(task: Task, seed: int, profile: AgentProfile) -> AsyncIterator[Episode]:
    """Gives an episode that has not been opened, with the settings that the agent's card asks for."""
    config = Config.from_values(
        {"seeds": [seed], "drive": False, "mcp": False, "screenshots": False}
    )
    request = RunRequest(config=config, tasks=[task], agent=None)
    plan = make_plan(request, AgentRecord(profile=profile), browser_version="", warnings=[])
    with TemporaryDirectory() as out:
        episode = Episode(RunFolder.create(Path(out), plan), plan.episodes[0])
        try:
            yield episode
        finally:
            await episode.close()
