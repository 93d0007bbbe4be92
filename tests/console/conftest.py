import pytest

from tests.support.processes import serving


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    with serving("console", "--out", out) as server:
        server.out = out
        yield server
        assert "Traceback" not in server.log, server.log
