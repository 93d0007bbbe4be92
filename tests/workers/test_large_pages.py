"""A large page is read in a thread, and new episodes are kept away from its worker."""

import psutil
import pytest

from tests.support.episodes import page_task, playing

ROWS = 8000
LARGE = f"""<button onclick="document.title = 'Pressed'">Press</button><script>
for (let n = 0; n < {ROWS}; n++) document.write(`<p><b>Row ${{n}}</b> of a table with very many long rows</p>`);
</script>"""


def workers():
    """The ids of all pools' workers. Those of earlier tests may end at any moment."""
    children = psutil.Process().children()
    return {child.pid for child in children if is_a_worker(child)}


def is_a_worker(process):
    try:
        return "workers.host" in " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("engine", ["native", "browsergym"])
async def test_a_large_page_is_read_whole_and_gets_no_new_neighbour(new_pool, engine):
    others = workers()
    small = page_task("<p>Small</p>")
    async with playing(new_pool, small), playing(new_pool, small):
        assert len(workers() - others) == 1

    channels = ("axtree", "html")
    async with playing(new_pool, page_task(LARGE), channels=channels, engine=engine) as large:
        async with playing(new_pool, small) as neighbour:
            assert "Small" in neighbour.tree
            assert len(workers() - others) == 2
        await large.click("button 'Press'")

    assert large.title == "Pressed"
    assert f"Row {ROWS - 1}" in large.tree
    assert f"Row {ROWS - 1}" in large.result.view.pruned_html
