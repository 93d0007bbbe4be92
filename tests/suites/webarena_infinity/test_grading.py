"""Playing our own application in Chromium, and grading it with verifiers."""

import httpx
import pytest

from green_service.analysis.regrade import regrade
from green_service.store.folder import RunFolder
from green_service.suites.webarena_infinity.site import InfinitySite
from green_service.suites.webarena_infinity.source import CHECKOUT_VARIABLE
from green_service.suites.webarena_infinity.verifiers import run_verifier
from tests.suites.webarena_infinity.notes import ADD, SCRIPT, own_tasks, verifier, write_checkout
from tests.support.episodes import playing, scored

HOME = "http://webarena-infinity.localhost"


@pytest.fixture
def tasks(tmp_path, monkeypatch):
    monkeypatch.setenv(CHECKOUT_VARIABLE, str(write_checkout(tmp_path / "checkout")))
    return own_tasks(tmp_path / "checkout", tmp_path / "cache")


async def test_episodes_side_by_side_get_their_own_verdicts_and_the_same_again(
    pool, tasks, tmp_path
):
    plays = {
        "solved": ("task_e1", [ADD], "passed", True),
        "solved, and reloaded": ("task_e1", [ADD, f"goto('{HOME}/')"], "passed", True),
        "solved, and left": ("task_e1", [ADD, "new_tab()"], "passed", True),
        "overtaken": ("task_e1", ["click(\"button 'Many'\")"], "passed", True),
        "idle": ("task_e1", [], "failed", False),
        "overdone": ("task_e1", [ADD, ADD], "failed", False),
        "made the verifier raise": ("task_e1", ["click(\"button 'Wipe'\")"], "failed", False),
        "met at the start": ("task_m1", [ADD], "passed", False),
        "a verifier that always raises": ("task_h1", [ADD], "unscored", False),
    }
    played = [
        tasks[task].model_copy(update={"name": name, "solution": solution})
        for name, (task, solution, *_) in plays.items()
    ]
    result = await scored(pool, played, tmp_path / "runs", concurrency=5, screenshots=False)
    expected = {name: play[2:] for name, play in plays.items()}
    assert {e.task_name: (e.outcome, e.strict_success) for e in result.episodes} == expected

    [run] = (tmp_path / "runs").iterdir()
    again, changed = regrade(RunFolder.open(run))
    assert (changed, again.strict_pass_rate) == (0, result.strict_pass_rate)
    lenient = verifier("return True, ''")
    (tmp_path / "checkout/apps/notes/real-tasks/task_e1.py").write_text(lenient)
    again, _ = regrade(RunFolder.open(run))
    assert [e.task_name for e in again.episodes if e.outcome != "unscored"] == ["met at the start"]


async def test_the_agent_can_open_nothing_but_the_page(pool, tasks):
    hidden = ["api/state", "real-tasks/task_e1.py", "real-tasks.json", "server.py", "js/notes.js"]
    async with playing(pool, tasks["task_e1"]) as hand:
        assert "1 notes" in hand.tree
        for path in hidden:
            await hand.do(f"goto('{HOME}/{path}')")
            assert "Not found" in hand.tree, path


async def test_the_site_keeps_the_newest_state_whatever_the_order_of_arrival(tasks):
    site = InfinitySite(tasks["task_e1"].setup["sites"]["webarena-infinity"])
    async with httpx.AsyncClient(transport=httpx.ASGITransport(site.app), base_url=HOME) as page:
        await page.put("/api/state?stamp=2", json={"age": "new"})
        await page.put("/api/state?stamp=1", json={"age": "old"})
        refused = [
            await page.put("/api/state?stamp=3", content="{"),
            await page.put("/api/state?stamp=4", json="x" * 20_000_000),
            await page.post("/api/reset"),
            await page.put("/api/state?stamp=5", content="null"),
        ]
    assert [answer.status_code for answer in refused] == [400, 413, 405, 400]
    assert site.state() == {"state": {"age": "new"}} and await site.wait_for_state(2)


async def test_an_icons_name_takes_one_icons_room_with_no_font_from_outside(pool, tmp_path):
    (write_checkout(tmp_path) / "apps/notes/index.html").write_text(
        '<link rel="stylesheet" href="https://fonts.invalid/icon?family=Material+Icons">'
        "<span class=material-icons id=icon>person_outline</span>"
        "<script>document.title = icon.offsetWidth; fetch('/api/state', {method: 'PUT', body: '{}'})</script>"
    )
    async with playing(pool, own_tasks(tmp_path, tmp_path / "cache")["task_e1"]) as hand:
        assert (hand.title, hand.result.blocked_requests) == ("24", {})
        assert "person_outline" in hand.tree


@pytest.mark.sweep
async def test_an_application_that_never_sends_its_state_is_the_environments_fault(pool, tmp_path):
    task = own_tasks(write_checkout(tmp_path, script=""), tmp_path / "cache")["task_e1"]
    task.solution = []
    result = await scored(pool, [task], tmp_path / "runs", retries=0)
    [episode] = result.episodes
    assert episode.outcome == "environment_error"
    assert "has not sent its state" in episode.model_dump_json()


@pytest.mark.parametrize(
    ("source", "kind", "said"),
    [
        (verifier("print('noise'); return state['a'] == 1, 'fine'"), "passed", "fine"),
        (verifier("return state['b'], ''"), "raised", "KeyError: 'b'"),
        (verifier("return True"), "raised", "TypeError"),
        (verifier("import os; os._exit(0)"), "broken", "ended its process"),
        (verifier("requests.get(server_url + '/other')"), "broken", "only /api/state"),
        (verifier("return 'It is wrong.', False"), "broken", "in place of True or False"),
        (verifier("import yaml"), "broken", "needs a module"),
        ("import green_service", "broken", "does not load"),
        ("def verify(", "broken", "does not load"),
    ],
)
def test_whatever_a_verifier_does_has_its_finding(source, kind, said):
    finding = run_verifier(source.encode(), {"a": 1}, 60)
    assert finding.kind == kind and said in finding.message


def test_a_verifier_that_hangs_is_stopped():
    finding = run_verifier(verifier("while True: pass").encode(), {}, 0.5)
    assert (finding.kind, finding.message) == ("broken", "it ran for over 0.5 s")


def test_a_verifier_gets_none_of_our_variables_and_an_empty_folder(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ours")
    source = verifier("import os; return not os.listdir(), ' '.join(os.environ)")
    finding = run_verifier(source.encode(), {}, 60)
    assert finding.kind == "passed" and {"OPENAI_API_KEY", "HOME"}.isdisjoint(
        finding.message.split()
    )


CARELESS = """
const amount = 12.5;
document.body.insertAdjacentHTML("beforeend", `<input id=box aria-label=Search><p id=found></p>
  <button onclick="document.title = 'own handler'">Fixed</button><input id=sum aria-label=Sum>
  <button onclick="document.getElementById('sum').value='${amount}'">Amount</button>`);
box.oninput = () => { found.innerHTML = box.value; };
"""


@pytest.mark.parametrize(("is_guarded", "title"), [(True, "own handler"), (False, "typed")])
async def test_a_script_that_is_typed_into_a_pinned_application_does_not_run(
    pool, tmp_path, is_guarded, title
):
    task = own_tasks(write_checkout(tmp_path, script=SCRIPT + CARELESS), tmp_path / "c")["task_e1"]
    task.setup["sites"]["webarena-infinity"]["only_own_scripts"] = is_guarded
    async with playing(pool, task) as hand:
        await hand.click("button 'Amount'")
        await hand.click("button 'Fixed'")
        typed = "<img src=x onerror=document.title=`typed`>"
        await hand.do(f"fill('{hand.bid('textbox')}', '{typed}')")
        assert hand.title == title and "value='12.5'" in hand.tree
