import shutil

import pytest

from green_service.analysis.overrides import override
from green_service.store.folder import RunFolder
from tests.grading.judges.scripts import agreeable, judged, planned
from tests.support.episodes import oracle, page_task, scored, task_named
from tests.support.model_server import model_server

# The page is long enough for the check's probe to be stored as a blob.
PAGE = f"<button onclick=\"note.textContent='O'+'K'\">Go</button><p id=note></p><p>{'tea ' * 400}"


@pytest.fixture(scope="session")
async def whole_run(pool, tmp_path_factory):
    """A finished run with every kind of file. Both episodes pass."""
    pressed = page_task(
        PAGE, checks=[{"page_contains": "OK"}], judge="answer", solution=['click("button")']
    )
    tasks = [pressed, task_named("modality.bar-chart-easy")]
    out = tmp_path_factory.mktemp("whole")
    folder = RunFolder.open(out / (await scored(pool, tasks, out, oracle())).run_id)
    with model_server(agreeable) as server:
        await judged(folder, server)
    result = override(folder, planned(folder, tasks[1].name), True, "Seen.")
    assert result.score == 2 and not result.is_damaged
    return folder.path


@pytest.fixture
def run(whole_run, tmp_path):
    return shutil.copytree(whole_run, tmp_path / whole_run.name)
