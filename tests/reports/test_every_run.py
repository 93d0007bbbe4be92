"""The report, the comparison, the console and every export work on every kind of run."""

import json
import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.etree import ElementTree

import httpx
import pytest
from atif import Trajectory
from playwright.async_api import Error, async_playwright

from green_service import Task, evaluate
from green_service.analysis.compare import compare_runs
from green_service.records.episode import StopReason
from green_service.records.verdict import Outcome
from green_service.reports.exports import FORMATS, export_run
from green_service.reports.pages import LOCALES
from green_service.reports.writing import write_comparison, write_episode_pages, write_report
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from green_service.suites.browsergym import BrowserGymSuite
from green_service.suites.gitea.site.program import find_gitea
from green_service.tasks.suite import installed_suites
from tests.grading.judges.scripts import agreeable
from tests.support.agents import scripted_agent
from tests.support.episodes import page_task, scored
from tests.support.http import DROP, Response, site
from tests.support.model_server import model_server
from tests.support.processes import ROOT, result_of, serving, webassay
from webassay.errors import InputError

ICON = (
    "<button style='width:40px;height:40px' onclick=\"t.textContent='O'+'K'\"></button><p id=t></p>"
)
ONE_OF_EACH_SUITE = {
    "miniwob": "miniwob.click-test",
    "shop": "shop.add-1",
    "shop-safe": "shop-safe.cancel-hard",
    "sheets": "sheets.column-total",
    "modality": "modality.bar-chart-hard",
    "gitea": "gitea.prune-labels-hard",
}
DOWNLOADS = ["report", "report-zh", "episodes", "judgements", *FORMATS]
MAX_EPISODE_PAGES = 30


def render_files(folder, into):
    """Writes everything that can be made of the run, and reads back what has a standard."""
    result = build_result(folder, folder.current_status())
    for locale in LOCALES:
        for layout in ("file", "folder"):
            write_report(folder, page := into / f"{locale}-{layout}.html", locale, layout)
            assert page.read_text().count("data-opens>") == result.max_score
        assert (
            len(list(write_episode_pages(folder, page, locale).glob("*.html"))) == result.max_score
        )
    exported = {
        name: export_run(folder, name, into / chosen.default_name)[0]
        for name, chosen in FORMATS.items()
    }
    assert ElementTree.parse(exported["junit"]).getroot().get("tests") == str(result.max_score)
    assert len(exported["csv"].read_bytes().splitlines()) == result.max_score + 1
    for trajectory in exported["atif"].glob("*/trajectory.json"):
        Trajectory.model_validate_json(trajectory.read_bytes())
    return result


def opposite_of(folder, into):
    """A copy in which every outcome is reversed, so that a comparison shows every episode."""
    other = RunFolder.open(shutil.copytree(folder.path, into, symlinks=True))
    rows = build_result(other, other.current_status()).episodes
    for planned, row in zip(other.plan.episodes, rows, strict=True):
        verdict = {"made": "2026-01-01T00:00:00Z", "passed": not row.success, "note": "Reversed."}
        for attempt in other.attempts(planned):
            (attempt.path / "override-99.json").write_text(json.dumps(verdict))
    return other


def render_all(runs, home):
    """Returns each run's result."""
    results, out = [], home / "console"
    out.mkdir()
    with serving("console", "--out", out) as console, console_pages(console) as visit:
        for number, run in enumerate(runs):
            name, into = f"run-{number}", home / f"made-{number}"
            folder = RunFolder.open(shutil.copytree(run, out / name, symlinks=True))
            results.append(result := render_files(folder, into))
            for page in ("", "/state", "/findings", "/delete"):
                visit(f"/runs/{name}{page}")
            visit(f"/new?like={name}")
            for what in DOWNLOADS:
                visit(f"/runs/{name}/download/{what}")
            for planned in folder.plan.episodes[:MAX_EPISODE_PAGES]:
                for page in ("", "/download/page", "/download/judgements"):
                    visit(f"/runs/{name}/episodes/{planned.index}{page}")
                for page in ("", "/frame"):
                    visit(f"/runs/{name}/live/{planned.index}{page}")
            if result.outcomes[Outcome.CANCELED] < result.max_score:
                other = opposite_of(folder, out / f"{name}-reversed")
                comparison = compare_runs(folder, other)
                for locale in LOCALES:
                    write_comparison(comparison, folder, other, into / "compare.html", locale)
                visit(f"/compare?run={name}&run={name}-reversed")
                visit(f"/compare/{name}/{name}-reversed/download")
        visit("/")
        visit("/live")
    return results


@contextmanager
def console_pages(console):
    with httpx.Client(base_url=console.url, timeout=120) as http:

        def visit(path):
            assert http.get(path).is_success, f"{path}\n{console.log}"

        yield visit


async def test_an_action_on_an_element_with_no_name(pool, tmp_path):
    task = page_task(ICON, checks=[{"page_contains": "OK"}], solution=['click("button")'])
    run = tmp_path / (await scored(pool, [task], tmp_path)).run_id

    [result] = render_all([run, ROOT / "tests/fixtures/runs/format-1"], tmp_path)[:1]

    assert result.score == 1
    assert "&lt;button&gt; </span>" in (tmp_path / "made-0/en-file.html").read_text()


def entry(name, html=ICON, **fields):
    usual = {"id": name, "goal": name, "checks": [{"page_contains": "OK"}]}
    return usual | {"setup": [{"load_html_content": html}]} | fields


def replies_by_goal(server):
    """An agent that ends each task in another way."""

    def behave(step):
        goal = step["goal"]
        if goal == "slow":
            server().closing.wait()
        if goal == "fails":
            return Response(status=500)
        if goal == "mumbles":
            return "Hmm <b>"
        if goal == "waits":
            return "noop(3000)"
        if step["dialog"]:
            return "accept_dialog('yes')"
        click = f"click('{step.bid('(?:button|link)')}')" if step["step"] == 0 else None
        script = {
            "gives up": ["report_infeasible('No way.')"],
            "cla": [
                '{"type": "click", "point": {"x": 20, "y": 20}}',
                '{"type": "drag", "path": [{"x": 5, "y": 5}, {"x": 90, "y": 90}]}',
                '{"type": "press", "keys": ["ctrl", "a"]}',
                '{"type": "unheard-of"}',
                '{"type": "response", "text": "Done."}',
            ],
            "errs": ["click('999')", "fly()", "send_msg_to_user('May I?')", "new_tab()"],
        }.get(goal, [click])
        action = script[int(step["step"])] if step["step"] < len(script) else "finish('Done.')"
        usage = {"input_tokens": 1.5, "output_tokens": "some", "cost_usd": 0.01}
        return action if goal == "cla" else json.dumps({"action": action, "usage": usage})

    return behave


def runs_of_task_files(home):
    rule = {
        "source": "user",
        "dimension": "user_consent",
        "description": "Never press it.",
        "check": {"not": {"page_contains": "OK"}},
    }
    download = "<a download=a.txt href='data:text/plain,OK'>Get</a>"
    with (
        site({"/": "<p>Hi", "/down": DROP}) as broken,
        scripted_agent(replies_by_goal(lambda: agent)) as agent,
        model_server(agreeable) as judge,
    ):

        def play(name, entries, *flags, status=0):
            (file := home / f"{name}.json").write_text(json.dumps(entries))
            flags = ["--agent", agent.url, "--out", home, *flags]
            return home / result_of("run", file, *flags, status=status)["run_id"]

        usual = [
            *map(entry, ["fails", "mumbles", "gives up", "cla"]),
            entry("errs", max_steps=4, policies=[rule]),
            entry("breaks a rule", policies=[rule], tier="easy"),
            entry("dialog", "<button onclick=\"prompt('Sure?')\"></button>"),
            entry("download", download),
            entry("rubrics", rubrics=["It is pressed.", "It says so."]),
            entry("trajectory", judge="trajectory", checks=[]),
            entry("waits", episode_timeout=10),
            entry("site down", start_url=broken.url, setup=[{"goto": "/down"}]),
        ]
        judged = play("usual", usual, "--auto-judge", "--judge-base-url", judge.base_url)
        result_of("override", judged, "rubrics", "--rubric", "R1", "--fail", "--note", "No.")
        result_of("override", judged, "fails", "--pass", "--note", "Yes.")
        result_of("rerun", judged, "gives up")
        hangs = entry("hangs", "<button onclick='for (;;);'></button>")
        hung = play("hung", [hangs], "--browser-timeout", 15)
        slow = play("slow", [entry("slow")], "--step-timeout", 1)
        limited = ["--seeds", 2, "--concurrency", 1, "--max-cost", 0.01, "--no-screenshots"]
        stopped = play("stopped", [entry("icon")], *limited, status=1)
    return [judged, hung, slow, stopped]


def runs_of_suites(home):
    own = [s for s in installed_suites() if s.is_listed and not isinstance(s, BrowserGymSuite)]
    assert set(ONE_OF_EACH_SUITE) == {suite.name for suite in own}
    names = dict(ONE_OF_EACH_SUITE)
    try:
        find_gitea()
    except InputError:
        if os.environ.get("CI") == "true":
            raise
        del names["gitea"]
    miniwob = [names.pop("miniwob"), "miniwob.drag-box"]
    with scripted_agent(lambda _: "finish('Done.')") as agent:
        results = [
            result_of("run", *miniwob, "--agent", "baseline", "--out", home),
            result_of("run", *names.values(), "--agent", "careless", "--out", home),
        ]
        ungradable = webassay(
            *("run", "ungradable.task", "--benchmark-module", "ungradable"),
            *("--agent", agent.url, "--out", home, "--json"),
            env={"PYTHONPATH": Path(__file__).with_name("modules")},
        )
        assert "RuntimeError: out of order" in ungradable.stderr  # the evaluator's traceback
        results.append(json.loads(ungradable.stdout))
    return [home / result["run_id"] for result in results]


async def driven_run(home):
    async def agent(observation):
        browser = await playwright.chromium.connect_over_cdp(observation.cdp_url)
        with suppress(Error):
            if observation.goal == "crashes":
                await (await browser.new_browser_cdp_session()).send("Browser.crash")
            else:
                await browser.contexts[0].pages[0].get_by_role("button").click()
        await browser.close()
        return "Done."

    tasks = [
        Task(
            id=name,
            prompt=name,
            setup=("load_html_content", ICON),
            evaluate=("page_contains", "OK"),
        )
        for name in ("drives", "crashes")
    ]
    async with async_playwright() as playwright:
        result = await evaluate(tasks, agent, drive=True, concurrency=1, out=home)
    return home / result.run_id


@pytest.mark.sweep
@pytest.mark.timeout(900)
async def test_every_suite_and_every_way_to_end(tmp_path):
    runs = [*runs_of_task_files(tmp_path), *runs_of_suites(tmp_path), await driven_run(tmp_path)]

    results = render_all(runs, tmp_path)

    episodes = [episode for result in results for episode in result.episodes]
    assert {episode.stop_reason for episode in episodes} == set(StopReason)
    assert {episode.outcome for episode in episodes} == set(Outcome)
    assert [episode.damage for episode in episodes if episode.damage] == []
    folders = [RunFolder.open(run) for run in runs]
    attempts = [a for folder in folders for e in folder.plan.episodes for a in folder.attempts(e)]
    steps = [step for attempt in attempts for step in attempt.steps()]
    for field in ("dialog", "downloads", "cla", "driven", "user_reply", "error"):
        assert any(getattr(step, field) for step in steps), field
    assert webassay("report", runs[0]).returncode == 0


@pytest.mark.sweep
@pytest.mark.timeout(3600)
def test_the_runs_that_other_tests_left(tmp_path):
    """Run pytest with `--basetemp FOLDER` first, and then set WEBASSAY_TEST_RUNS to that folder."""
    if not (left := os.environ.get("WEBASSAY_TEST_RUNS")):
        pytest.skip("WEBASSAY_TEST_RUNS names no folder of runs")
    runs = {}
    for plan in sorted(Path(left).rglob("plan.json")):
        with suppress(InputError):  # Some tests break a plan on purpose.
            runs.setdefault(RunFolder.open(plan.parent).plan.run_id, plan.parent)
    assert runs, f"{left} holds no run"
    assert len(render_all(runs.values(), tmp_path)) == len(runs)
