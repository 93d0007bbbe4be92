"""A private site of the user's own, through the installed command."""

import base64
import re
import subprocess
import threading
from urllib.parse import parse_qs

import pytest
import yaml

from green_service.workers.browsers import find_browser
from tests.support.agents import scripted_agent
from tests.support.callers import request_for, result_in, said, send
from tests.support.certificates import self_signed
from tests.support.episodes import page_task, playing, scored, task_from
from tests.support.http import Response, site
from tests.support.processes import (
    COMMAND,
    ROOT,
    environment,
    eventually,
    free_port,
    refusal,
    result_of,
    serving,
    webassay,
)


def write(folder, tasks, name="tasks.yaml"):
    (folder / name).write_text(yaml.safe_dump(tasks))
    return folder / name


def everything_in(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_the_first_example_in_the_docs_is_scored_audited_and_graded_again(tmp_path):
    docs = (ROOT / "docs/guides/tasks.md").read_text()
    page, tasks = (
        re.search(rf"```{kind}\n(.*?)```", docs, re.DOTALL)[1] for kind in ("html", "yaml")
    )
    with site({"/": page}) as server:
        (tmp_path / "tasks.yaml").write_text(tasks.replace("http://localhost:3000", server.url))
        result = result_of("run", "tasks.yaml", "--agent", "oracle", cwd=tmp_path)
        audit = result_of("audit", "tasks.yaml", cwd=tmp_path)
    assert (result["score"], result["episodes"][0]["task_name"]) == (1, "subscribe")
    assert (audit["findings"], audit["not_checked"], audit["episodes"]) == ([], [], 7)
    assert (
        result_of("grade", result["run_id"], cwd=tmp_path, env={"WEBASSAY_BROWSER": "/no"})
        == result
    )
    assert len(list(tmp_path.glob("results/*/episodes/*/*/grading-*.json"))) == 2


def test_secrets_reach_the_site_and_nothing_else_even_after_a_resume(tmp_path):
    secrets = {"SITE_PASSWORD": "basic-pass-1", "SITE_KEY": "key-2-key-2", "PIN": "p&n 'three'"}
    authorization = "Basic " + base64.b64encode(b"me:basic-pass-1").decode()

    def private(page):
        def answer(request):
            if (request.headers["Authorization"], request.headers["X-Key"]) != (
                authorization,
                "key-2-key-2",
            ):
                return Response(status=401)
            return page(request)

        return answer

    def echo(request):
        pin = parse_qs(request.path.partition("?")[2])["pin"][0]
        return f"<h1>{'Welcome' * (pin == secrets['PIN'])}</h1><p>{pin.upper()} {request.headers}"

    def behave(step):
        if len(agent.steps) == 1:
            return Response(status=401)  # stops the run
        return [
            lambda: f"fill('{step.bid('textbox')}', 'x_pin')",
            lambda: "keyboard_press('Enter')",
            lambda: "finish()",
        ][int(step["step"])]()

    with (
        site({"/pixel": ""}) as third_party,
        site(
            {
                "/": private(lambda _: "<form action=/in><input name=pin></form><img src=/away>"),
                "/in": private(echo),
                "/reset": private(lambda _: ""),
                "/away": Response(status=302, headers={"Location": f"{third_party.url}/pixel"}),
            }
        ) as own,
        scripted_agent(behave) as agent,
    ):
        task = {
            "goal": "Sign in.",
            "start_url": own.url,
            "allowed_origins": [third_party.url],
            "reset": "/reset",
            "basic_auth": {"username": "me", "password": "${SITE_PASSWORD}"},
            "headers": {"X-Key": "${SITE_KEY}"},
            "secrets": {"x_pin": "${PIN}"},
            "checks": [{"page_contains": "Welcome"}],
        }
        file, out = write(tmp_path, task), tmp_path / "out"
        assert "needs the environment variable PIN" in refusal("run", file, "--agent", agent.url)
        stopped = result_of(
            "run",
            file,
            "--agent",
            agent.url,
            "--observe",
            "axtree,html,raw",
            "--out",
            out,
            env=secrets,
            status=1,
        )
        assert result_of("resume", out / stopped["run_id"], env=secrets)["score"] == 1
    assert [r.method for r in own.requests if r.path == "/reset"] == ["POST"] * 2
    assert {(r.headers["Authorization"], r.headers["X-Key"]) for r in third_party.requests} == {
        (None, None)
    }
    raw = b"".join(
        base64.b64decode(step.message["parts"][2]["file"]["bytes"]) for step in agent.steps
    )
    seen = (everything_in(out) + raw + b"".join(step.request.body for step in agent.steps)).lower()
    for piece in (b"basic-pass", b"key-2", b"three", authorization[6:].lower().encode()):
        assert piece not in seen
    assert "x_pin" in agent.steps[0]["goal"] and "[secret]" in agent.steps[-1]["axtree_txt"]


async def test_a_secret_is_typed_on_its_own_site_only_and_is_masked_in_screenshots(pool):
    async def screenshot_with(secret):
        async with playing(
            pool,
            page_task(
                "<style>* { font-family: monospace }</style><p id=p><input oninput='p.before(value); blur()'>",
                secrets={"x_key": secret},
            ),
            channels=["screenshot"],
        ) as hand:
            return (await hand.do(f"fill('{hand.bid('textbox')}', 'x_key')")).view.screenshot

    assert await screenshot_with("abcdef") == await screenshot_with("uvwxyz")
    with site({"/": "<form><input name=q></form>"}) as other:
        task = page_task("", secrets={"x_key": "abcdef"}, allowed_origins=[other.url])
        async with playing(pool, task) as hand:
            await hand.do(f"goto('{other.url}')")
            await hand.do(f"fill('{hand.bid('textbox')}', 'x_key')")
            await hand.do("keyboard_press('Enter')")
    assert "/?q=x_key" in [request.path for request in other.requests]


def test_a_login_is_saved_and_loaded_into_every_episode(tmp_path):
    def account(request):
        return f"<h1>{'Hello' if request.headers['Cookie'] == 'session=abcdef123456789' else 'Who?'}</h1>{request.headers['Cookie']}"

    pages = {
        "/in": Response(
            "<img src=/done>", headers={"Set-Cookie": "session=abcdef123456789; HttpOnly"}
        ),
        "/": account,
    }
    # The headless shell stands in for a window, and the page signs itself in.
    desktop = environment(DISPLAY=":0", WEBASSAY_BROWSER=find_browser(environment()))
    if "headless" not in desktop["WEBASSAY_BROWSER"]:
        pytest.skip("needs a headless shell, so that no real window opens")
    with site(pages) as server:
        with subprocess.Popen(
            [COMMAND, "login", f"{server.url}/in"], cwd=tmp_path, env=desktop, stdin=subprocess.PIPE
        ) as login:
            eventually(lambda: "/done" in [request.path for request in server.requests])
            login.communicate(b"\n")
        state = tmp_path / "storage-state.json"
        assert (login.returncode, state.stat().st_mode & 0o777) == (0, 0o600)
        file = write(
            tmp_path,
            {
                "goal": "Look.",
                "start_url": server.url,
                "solution": [],
                "checks": [{"page_contains": "Hello"}, {"cookie_exists": "session"}],
            },
        )
        result = result_of(
            "run",
            file,
            "--agent",
            "oracle",
            "--seeds",
            2,
            "--storage-state",
            state,
            "--out",
            tmp_path / "out",
        )
    assert result["score"] == 2 and b"abcdef123456789" not in everything_in(tmp_path / "out")


@pytest.mark.sweep
def test_a_self_signed_certificate_needs_the_tasks_consent(tmp_path):
    tls = self_signed(tmp_path / "site.pem", "localhost")
    with site({"/": "Secure"}, tls=tls) as server:
        task = {
            "goal": "Look.",
            "start_url": server.url,
            "solution": [],
            "checks": [{"page_contains": "Secure"}],
        }
        assert "self_signed: true" in refusal("run", write(tmp_path, task), "--agent", "oracle")
        assert (
            result_of("run", write(tmp_path, task | {"self_signed": True}), "--agent", "oracle")[
                "score"
            ]
            == 1
        )


async def test_episodes_on_a_shared_site_never_overlap(pool, tmp_path):
    with site({"/": "<a href=/end>End</a>", "/end": "Ended", "/reset": ""}) as server:
        task = task_from(
            start_url=server.url,
            shared=True,
            reset="/reset",
            solution=["click('link')"],
            checks={"url_match": "/end"},
        )
        assert (await scored(pool, [task], tmp_path, seeds=4, concurrency=4)).score == 4
    assert [r.path for r in server.requests if r.path != "/favicon.ico"] == [
        "/reset",
        "/",
        "/end",
    ] * 4


async def test_a_site_that_is_down_is_the_environments_error(pool, tmp_path):
    def last_page(_):
        threading.Thread(target=lambda: (dying.shutdown(), dying.server_close())).start()
        return "<a href=/next>Next</a>"

    with site({"/": last_page}) as dying:
        task = task_from(
            start_url=dying.url,
            solution=["noop(500)", "click('link')"],
            checks={"page_contains": "x"},
        )
        [episode] = (await scored(pool, [task], tmp_path)).episodes
    assert (episode.outcome, episode.attempts) == ("environment_error", 3)
    assert episode.blocked == "site_down"
    assert "went down" in next(tmp_path.glob("*/episodes/*/attempt-1/end.json")).read_text()


async def test_an_attachment_is_uploaded_by_its_name(pool, tmp_path):
    (tmp_path / "cv.txt").write_text("Hire me")
    page = "<input type=file onchange='files[0].text().then(text => document.title = text)'>"
    async with playing(pool, page_task(page, folder=tmp_path, attachments=["cv.txt"])) as hand:
        await hand.do(f"upload_file('{hand.bid('button')}', 'cv.txt')")
        assert (await hand.do("noop(200)")).view.open_pages_titles == ["Hire me"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"attachments": ["cv.pdf"]}, "attachment 'cv.pdf' is missing"),
        ({"start_url": f"http://127.0.0.1:{free_port()}"}, "does not answer"),
        ({"storage_state": "tasks.yaml"}, "webassay login"),
        ({"headers": {"X": "${OPENAI_API_KEY}"}}, "may not read OPENAI_API_KEY"),
        ({"headers": {"X Key": "a"}}, "header 'X Key'"),
        (
            {"secrets": {"x_pw": "admin"}, "checks": {"url_contains": "/admin"}},
            "holds a secret's value",
        ),
    ],
    ids=["attachment", "site", "state", "our key", "header", "secret in a check"],
)
def test_the_preflight_names_the_task_and_the_cure(tmp_path, fields, cause):
    message = refusal(
        "run",
        write(tmp_path, {"id": "mine", "goal": "g", "solution": []} | fields),
        "--agent",
        "oracle",
    )
    assert "'mine'" in message and cause in message


def test_prompts_and_judged_tasks_stay_unscored_and_keep_their_answers_from_the_agent(tmp_path):
    judged = {
        "task_id": "j",
        "confirmed_task": "Find it.",
        "note": "CANARY",
        "answer": "CANARY",
        "rubrics": {"R1": {"requirement": "CANARY", "verification": "CANARY"}},
    }
    with (
        site({"/": "Hello"}) as server,
        scripted_agent(lambda _: "finish('It says hello.')") as agent,
    ):
        flags = [
            "--prompt",
            "One?",
            "--prompt",
            "Two?",
            "--start-url",
            server.url,
            "--agent",
            agent.url,
        ]
        done = webassay("run", write(tmp_path, judged), *flags)
    assert "adhoc-2 answered: It says hello." in done.stdout and "3 unscored" in done.stdout
    assert {step["goal"]: step["url"] for step in agent.steps} == {
        "Find it.": "about:blank",
        "One?": f"{server.url}/",
        "Two?": f"{server.url}/",
    }
    assert not any(b"CANARY" in step.request.body for step in agent.steps)


@pytest.mark.sweep
def test_a_server_offers_files_by_name_and_opens_no_other(tmp_path):
    file = write(
        tmp_path, [{"id": "hi", "goal": "Say hi.", "checks": {"response_is": "hi"}}], "mine.yaml"
    )
    with (
        serving("green", "--tasks", file) as green,
        scripted_agent(lambda _: "finish('hi')") as agent,
    ):
        assert result_in(send(green, request_for(agent, tasks=["mine", "hi"])))["score"] == 1
        assert "No task named" in said(send(green, request_for(agent, tasks=str(file))))


# It is written as the first release documented a site, which must keep working.
COUNTER = """
from starlette.applications import Starlette
from starlette.responses import HTMLResponse
from starlette.routing import Route

from green_service.sites import Site


class Counter(Site):
    def __init__(self, params):
        self.count = params.get("start", 0)
        self.app = Starlette(routes=[Route("/", self.page, methods=["GET", "POST"])])

    async def page(self, request):
        self.count += request.method == "POST"
        return HTMLResponse(f"<form method=post>{self.count} <button>Add one</button></form>")

    def state(self):
        return {"count": self.count}
"""


@pytest.mark.sweep
def test_a_site_is_added_through_an_entry_point(tmp_path):
    (tmp_path / "my_site.py").write_text(COUNTER)
    (info := tmp_path / "my_site-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-site\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[webassay.sites]\ncounter = my_site:Counter\n")
    task = {
        "goal": "Count.",
        "local_site": "counter",
        "site_params": {"start": 5},
        "solution": ["click('button')"],
        "checks": {"site_state": {"site": "counter", "path": "count", "equals": 6}},
    }
    result = result_of(
        "run",
        write(tmp_path, task),
        "--agent",
        "oracle",
        "--seeds",
        2,
        env={"PYTHONPATH": tmp_path},
    )
    assert result["score"] == 2
