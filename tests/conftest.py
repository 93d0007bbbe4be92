from contextlib import closing

import pytest
from hypothesis import settings

from green_service.workers.pool import Pool
from tests.support.processes import environment, serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
async def pool():
    with closing(Pool(environment())) as workers:
        yield workers


@pytest.fixture(scope="session")
def baseline():
    with serving("white", "--agent", "baseline") as server:
        yield server


@pytest.fixture(scope="session")
def green():
    with serving("green") as server:
        yield server
