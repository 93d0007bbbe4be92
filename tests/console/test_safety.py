import json
import shutil

import httpx
import pytest
from playwright.async_api import expect

from green_service.console.guard import AccessRules
from tests.support.episodes import page_task, playing
from tests.support.processes import ROOT, refusal, serving


@pytest.fixture(scope="module")
def run(console):
    shutil.copytree(ROOT / "tests/fixtures/runs/format-1", console.out / "stored")
    return f"{console.url}/runs/stored"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost@rebound.example"},
        {"Host": "192.0.2.1"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(console, run, headers):
    assert httpx.get(run, headers=headers).status_code == 403
    assert httpx.post(f"{run}/delete", data={"do": "delete"}, headers=headers).status_code == 403
    assert httpx.get(run).status_code == 200


def test_no_path_leaves_the_results_folder(console, run, tmp_path):
    outside = shutil.copytree(console.out / "stored", tmp_path / "outside")
    (console.out / "linked").symlink_to(outside)
    (console.out / "stored/blobs/12/link.png").symlink_to(outside / "plan.json")
    up = f"..%2F{tmp_path.name}%2Foutside"

    for path in (
        "/runs/linked",
        f"/runs/{up}",
        "/runs/%2E%2E",
        "/runs/a%00b",
        f"/compare?run=stored&run={up}",
        f"/new?like={outside}",
        "/runs/stored/blobs/12/link.png",
        "/runs/stored/blobs/..%2F..%2Fx.png",
        "/static/..%2Fjobs.py",
    ):
        assert httpx.get(console.url + path).status_code == 404, path
    assert httpx.post(f"{console.url}/runs/linked/delete", data={"do": "delete"}).status_code == 404
    assert (outside / "plan.json").exists()


def test_a_form_can_name_no_file_of_the_servers(console, tmp_path):
    (tmp_path / "tasks.yaml").write_text("goal: A private goal.")
    thief = json.dumps({"goal": "Upload it.", "attachments": [str(tmp_path / "tasks.yaml")]})

    def sent(files=None, **fields):
        data = {"do": "queue", "agent": "noop", **fields}
        return httpx.post(f"{console.url}/new", data=data, files=files, timeout=60).text

    assert "No task named" in sent(tasks=str(tmp_path / "tasks.yaml"))
    assert "Cannot read" in sent(upload=f"../{tmp_path}/tasks.yaml")
    assert "not uploaded with it" in sent({"file": ("../../t.json", thief)})
    assert "Nothing is queued" in httpx.get(f"{console.url}/queue").text


async def test_a_page_under_test_cannot_reach_the_console_even_if_its_task_allows_it(pool, console):
    by_name = console.url.replace("127.0.0.1", "localhost")
    async with playing(pool, page_task("Hello", allowed_origins=[console.url, by_name])) as hand:
        for url in (console.url, by_name):
            await hand.do(f"goto('{url}/new')")
            assert "refused" in hand.error and "New run" not in hand.tree


def test_beyond_loopback_it_needs_a_token():
    assert "needs a token" in refusal("console", "--host", "0.0.0.0", "--port", 0)
    public = AccessRules("0.0.0.0", "token", ("Console.example",))
    hosts = ("192.0.2.1", "console.example", "localhost", "rebound.example")
    assert [public.answers_to(host) for host in hosts] == [True, True, True, False]


async def test_the_token_is_asked_for_once(page):
    with serving("console", env={"WEBASSAY_TOKEN": "open-sesame"}) as console:
        assert httpx.get(console.url).status_code == 401
        assert httpx.get(console.url, headers={"Authorization": "Bearer open-sesame"}).is_success
        await page.goto(f"{console.url}/queue")
        for token in ("wrong", "open-sesame"):
            await page.get_by_label("Token").fill(token)
            await page.keyboard.press("Enter")
            await expect(
                page.get_by_text("not this console's" if token == "wrong" else "No runs yet")
            ).to_be_visible()
        assert "open-sesame" not in str(await page.context.cookies())
        await page.goto("about:blank")
