import os
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from green_service.workers.pool import Pool
from tests.support import viewing
from tests.support.processes import ROOT, environment, serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

LONGEST_FILES = [
    "console/test_flows.py",
    "workers/test_namespace.py",
    "console/test_queue.py",
    "runs/test_resume.py",
    "deploy/test_behind_nginx.py",
    "agents/test_failing_agents.py",
    "browser/test_real_pages.py",
    "tasks/test_own_site.py",
    "workers/test_dying_browsers.py",
    "cli/test_run_command.py",
    "long/soak/test_soak.py",
    "long/parity/test_parity.py",
    "analysis/test_audit.py",
    "white_service/test_assessed.py",
    "suites/shop/test_in_browser.py",
    "suites/sheets/test_page.py",
    "suites/st/test_st_sites.py",
]


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left running alone at the end."""
    ranks = {ROOT / "tests" / name: rank for rank, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: ranks.get(item.path, len(ranks)))


@pytest.fixture(scope="session")
async def pool():
    with closing(Pool(environment())) as workers:
        yield workers


@pytest.fixture
async def new_pool():
    with closing(Pool(environment())) as workers:
        yield workers


@pytest.fixture(scope="session")
def test_data():
    """Other projects' real task files, which are kept outside this repository."""
    folder = Path(os.environ.get("WEBASSAY_TEST_DATA", ROOT / "../shared/data"))
    if not folder.is_dir():
        pytest.skip("WEBASSAY_TEST_DATA names no folder of real task files")
    return folder


@pytest.fixture(scope="session")
def baseline():
    with serving("white", "--agent", "baseline") as server:
        yield server


@pytest.fixture(scope="session")
def green():
    with serving("green") as server:
        yield server


@pytest.fixture(scope="module")
async def viewing_browser():
    async with viewing.browser() as launched:
        yield launched


@pytest.fixture
async def page(viewing_browser):
    async with viewing.watched_page(viewing_browser) as watched:
        yield watched
