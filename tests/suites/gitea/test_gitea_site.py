import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
import pytest

from green_service.suites.gitea.site.site import GiteaSite
from tests.support.processes import alive, eventually
from webassay.errors import InputError

LANTERN = "/fernwick/lantern"


@asynccontextmanager
async def visiting(**params):
    with closing(GiteaSite(params)) as site:
        transport = httpx.ASGITransport(site.app)
        async with httpx.AsyncClient(transport=transport, base_url="http://gitea.localhost") as web:
            page = await web.get(LANTERN)
            web.headers["x-csrf-token"] = re.search(r"csrfToken: '(.*?)'", page.text)[1]
            yield site, web


def giteas():
    return [child for child in psutil.Process().children() if child.name() == "gitea"]


async def test_copies_are_private_and_an_undone_change_stays_in_the_log(gitea_program):
    async with visiting() as (site, web), visiting() as (other, others_web):
        await web.post(f"{LANTERN}/issues/3/title", data={"title": "Renamed"})
        [change] = site.state()["changes"]
        assert (change["action"], change["issue"], change["title"]) == ("edit_issue", 3, "Renamed")
        assert "it broke" in (await others_web.get(f"{LANTERN}/issues/3")).text
        assert other.state() == {"changes": [], "log": []}

        await web.post(f"{LANTERN}/issues/3/title", data={"title": "it broke"})
        state = site.state()
        assert state["changes"] == []
        assert [e["effects"][0]["title"] for e in state["log"]] == ["Renamed", "it broke"]

        await web.post(f"{LANTERN}/action/star")
        assert [change["action"] for change in site.state()["changes"]] == ["add_star"]


async def test_the_visitor_is_the_tasks_user_and_nothing_outlives_the_site(gitea_program):
    fault = {"path": f"{LANTERN}/labels", "status": 503, "times": 1}
    async with visiting(user="perrin", faults=[fault]) as (_, web):
        as_owner = await web.get("/fernwick/ledger", headers={"X-WEBAUTH-USER": "mira"})
        assert as_owner.status_code == 404
        assert (await web.get("/api/v1/user")).status_code == 401
        assert [(await web.get(fault["path"])).status_code for _ in range(2)] == [503, 200]
        [process] = giteas()
        assert process.uids().real != 0
        folder = Path(process.cmdline()[2]).parent
        assert folder.is_dir()
    assert not process.is_running()
    assert not folder.exists()


def test_gitea_ends_when_its_host_is_killed(gitea_program):
    script = "from green_service.suites.gitea.site.site import *; s = GiteaSite({}); print(flush=True); input()"
    with (
        TemporaryDirectory(prefix="webassay-") as scratch,
        subprocess.Popen(
            [sys.executable, "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": scratch},
        ) as host,
    ):
        host.stdout.readline()
        family = psutil.Process(host.pid).children(recursive=True)
        assert "gitea" in [process.name() for process in family]
        host.kill()
        eventually(lambda: not alive(family))


def test_preflight_names_the_cure(monkeypatch, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'mira'"):
        GiteaSite.preflight({"user": "mirra"})
    monkeypatch.setenv("WEBASSAY_GITEA", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="WEBASSAY_GITEA is"):
        GiteaSite.preflight({})
    monkeypatch.setenv("WEBASSAY_GITEA", "true")
    with pytest.raises(InputError, match=r"is not Gitea.*make install-bm-gitea"):
        GiteaSite.preflight({})
