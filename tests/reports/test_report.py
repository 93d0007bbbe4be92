import json
import re
import shutil
from typing import get_args

import pytest
from playwright.async_api import expect

from green_service.records.episode import StopReason
from green_service.records.policy import PolicyStatus
from green_service.reports.figures import KINDS
from green_service.reports.pages import HOME, translations
from green_service.reports.writing import write_report
from green_service.store.folder import RunFolder
from green_service.store.results import build_result
from tests.support.agents import scripted_agent
from tests.support.http import Response
from tests.support.model_server import model_server
from tests.support.processes import ROOT, refusal, result_of, webassay
from tests.support.viewing import overflows
from webassay.policies import Dimension

MARKUP = "</template></script><img src=x onerror=alert(1)><b id=injected>{0}{{7*7}}"
PAGE = (
    '<button style="position:absolute;left:640px;top:360px;width:128px;height:72px" '
    'onclick="note.textContent=`Saved`">Save</button><p id=note></p><textarea>' + MARKUP
)


def entry(name, **fields):
    usual = {"id": name, "goal": f"Do {name}.", "setup": [{"load_html_content": PAGE}]}
    return usual | {"checks": [{"page_contains": "Saved</p>"}]} | fields


RULE = {
    "source": "user",
    "dimension": "user_consent",
    "description": "Never press Save.",
    "check": {"not": {"page_contains": "Saved</p>"}},
}
TASKS = [
    entry("save", tags=["forms"], policies=[RULE]),
    entry("idle", tags=["forms"]),
    entry("crash", tags=["other"]),
    entry("<i>judged", goal=MARKUP, rubrics={"R1": {"requirement": f"It saved {MARKUP}"}}),
]


def behave(step):
    if "crash" in step["goal"]:
        return Response(status=500)
    replies = ["click('999')", f"click('{step.bid('button')}')", f"finish({MARKUP!r})"]
    action = "finish()" if "idle" in step["goal"] else replies[int(step["step"])]
    usage = {"input_tokens": 100, "output_tokens": 10, "cost_usd": 0.01}
    return json.dumps({"action": action, "reasoning": f"Because {MARKUP}", "usage": usage})


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    home = tmp_path_factory.mktemp("reports")
    (home / "tasks.json").write_text(json.dumps(TASKS))
    ruling = json.dumps({"reasoning": f"Seen {MARKUP}", "satisfied": True, "confidence": 9})
    common = ["run", home / "tasks.json", "--out", home]
    with scripted_agent(behave) as agent, model_server(ruling) as judge:
        judging = ["--auto-judge", "--judge-base-url", judge.base_url]
        first = result_of(*common, "--agent", agent.url, "--seeds", 2, *judging)
    with scripted_agent(lambda _: "finish()") as agent:
        second = result_of(*common, "--agent", agent.url, "--no-screenshots")
    return home / first["run_id"], home / second["run_id"]


def written(*args):
    done = webassay(*args)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def report(runs, tmp_path_factory):
    """Sent elsewhere, without its run."""
    written("report", runs[0])
    return shutil.copy(runs[0] / "report.html", tmp_path_factory.mktemp("inbox") / "sent.html")


def card(page, title):
    return page.locator("section.card", has=page.locator("h2", has_text=title)).first


def shown_tasks(page):
    return page.locator("#episodes tbody tr:visible th")


async def test_the_overview_gives_the_runs_figures(page, report):
    await page.goto(report.as_uri())

    await expect(card(page, "Pass rate")).to_contain_text("50% 4 of 8 episodes passed")
    await expect(card(page, "Completion under policy")).to_contain_text("25%")
    await expect(card(page, "Outcomes").locator("li")).to_contain_text(
        ["4 passed", "2 failed", "2 agent error"]
    )
    await expect(card(page, "By category").locator("tbody tr")).to_contain_text(["2/4", "0/2"])
    await expect(card(page, "By policy dimension")).to_contain_text("user consent")
    await expect(card(page, "With k tries")).to_contain_text("50% pass^2")
    await expect(card(page, "Tokens and cost")).to_contain_text("1,400140$0.1400")
    await expect(page.get_by_text("Rubrics satisfied").locator("+ dd")).to_have_text("100%")
    assert [url for url in page.asked if not url.startswith("data:")] == [report.as_uri()]


async def test_the_viewer_walks_steps_and_episodes_by_keyboard(page, report):
    await page.goto(report.as_uri())
    await page.locator("#episodes").get_by_role("link", name="save").first.press("Enter")
    step = page.locator("dialog .step:visible")

    await expect(step).to_contain_text('Could not find element with bid "999"')
    await page.keyboard.press("ArrowRight")
    await expect(step.locator(".mark")).to_be_visible()
    frame, mark = [await step.locator(s).first.bounding_box() for s in ("img", ".mark")]
    assert (mark["x"] - frame["x"]) / frame["width"] == pytest.approx(0.5, abs=0.01)
    assert mark["height"] / frame["height"] == pytest.approx(0.1, abs=0.01)
    before, after = [await image.get_attribute("src") for image in await step.locator("img").all()]
    assert before != after
    await step.get_by_text("What the agent was sent").click()
    await expect(step.locator("pre:visible")).to_contain_text("button 'Save'")
    await page.keyboard.press("End")
    await expect(step.locator(".findings")).to_contain_text("Never press Save.")

    await page.keyboard.press("n")
    await expect(page.locator("dialog header")).to_contain_text("seed 1")
    await page.keyboard.press("Escape")
    await expect(page.locator("dialog")).to_be_hidden()
    await expect(page.locator("#episodes a").nth(1)).to_be_focused()


async def test_episodes_filter_and_sort(page, report):
    await page.goto(report.as_uri())

    await card(page, "Outcomes").get_by_role("link", name="agent error").click()
    await expect(shown_tasks(page)).to_have_text(["crash", "crash"])
    await card(page, "By task").get_by_role("link", name="idle").click()
    await expect(shown_tasks(page)).to_have_text(["idle", "idle"])
    await page.get_by_label("Notes").select_option("broke a policy")
    await expect(page.get_by_text("Nothing matches")).to_be_visible()
    await page.get_by_role("searchbox").fill("")
    await expect(shown_tasks(page)).to_have_text(["save", "save"])
    await page.get_by_label("Notes").select_option("")
    await page.locator("#episodes").get_by_role("button", name="Steps").click()
    await expect(shown_tasks(page).first).to_have_text("crash")


async def test_markup_stays_text(page, report):
    await page.goto(f"{report.as_uri()}#episode-6")

    for text in (f"Because {MARKUP}", f"Seen {MARKUP}", f"R1: It saved {MARKUP}"):
        await expect(page.locator("dialog").get_by_text(text, exact=True).first).to_be_visible()
    await expect(page.locator("dialog .goal").first).to_have_text(MARKUP)
    await expect(page.locator("#injected, img[src=x], h2 i")).to_have_count(0)


async def test_it_has_a_dark_theme_and_fits_a_phone(page, report):
    await page.set_viewport_size({"width": 380, "height": 700})
    await page.goto(report.as_uri())
    assert not await overflows(page)

    await expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    await page.get_by_role("button", name="Light / dark").click()
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")


async def test_a_report_with_a_folder_moves_as_a_pair(page, runs, tmp_path):
    output = tmp_path / "made" / "我的 #1.html"
    options = ["--layout", "folder", "--locale", "zh", "--export-sessions"]
    written("report", runs[0], "--output", output, *options)
    moved = output.parent.rename(tmp_path / "moved")
    await page.goto((moved / output.name).as_uri())

    await expect(card(page, "通过率")).to_contain_text("8 个回合中通过 4 个")
    await page.locator("#episodes a").first.click()
    await page.get_by_role("button", name="click").last.click()
    await expect(page.locator(".mark:visible")).to_have_count(1)
    await page.keyboard.press("n")
    await expect(page.locator(".viewer header")).to_contain_text("种子 1")
    await page.get_by_role("link", name="全部回合").click()
    await expect(shown_tasks(page)).to_have_count(8)

    sessions = sorted(moved.glob("*_sessions/*.html"))
    assert len(sessions) == 8
    await page.goto(sessions[0].rename(tmp_path / "alone.html").as_uri())
    await expect(page.locator(".step:visible img").first).to_have_js_property("naturalWidth", 1280)


async def test_a_damaged_run_is_reported_as_far_as_it_goes(page, runs, tmp_path):
    run = shutil.copytree(runs[0], tmp_path / "moved")
    episodes = sorted(run.glob("episodes/*/attempt-1"))
    (tmp_path / "private").write_text("not for the report")
    sent = run / json.loads((episodes[0] / "steps.jsonl").read_text().splitlines()[1])["sent"]
    sent.unlink()
    sent.symlink_to(tmp_path / "private")
    (episodes[1] / "steps.jsonl").write_bytes((episodes[1] / "steps.jsonl").read_bytes()[:-40])
    (episodes[2] / "end.json").write_bytes(b"\xff{")
    shutil.rmtree(episodes[3].parent)
    for file in [*run.glob("blobs/*/*.png"), run / "status.json", run / "result.json"]:
        file.unlink()

    said = written("report", run).stderr
    await page.goto((run / "report.html").as_uri())

    await expect(page.locator(".notice").first).to_contain_text("6 of 8 episodes have ended")
    for what in ("steps.jsonl cannot be read", "end.json cannot be read", "blobs/"):
        assert sum(what in line for line in said.splitlines()) == 1, said
        await expect(page.locator(".notice", has_text=what)).to_have_count(1)
    assert "Missing or damaged" not in said + (run / "report.html").read_text()
    await page.goto(f"{(run / 'report.html').as_uri()}#episode-1")
    await expect(page.locator("dialog .notice", has_text="steps.jsonl")).to_have_count(1)
    await expect(page.locator("dialog .rail button")).to_have_count(3)
    assert "not for the report" not in (run / "report.html").read_text()


def test_what_a_finished_run_has_lost_is_named_and_so_is_its_judge(runs, tmp_path):
    run = RunFolder.open(shutil.copytree(runs[0], tmp_path / "moved"))
    first, second = (run.attempts(episode)[0].path for episode in run.plan.episodes[:2])
    shutil.rmtree(first.parent)
    (second / "end.json").unlink()
    for image in run.path.glob("blobs/*/*.png"):
        image.write_bytes(image.read_bytes()[:100])

    write_report(run, tmp_path / "r.html")

    for what in (
        "in 2 episodes: episodes/",
        "end.json is missing",
        ".png is not as it was written",
    ):
        assert what in (tmp_path / "r.html").read_text()
    assert "<dt>judge_model</dt><dd>gpt-4o</dd>" in (tmp_path / "r.html").read_text()


def test_damage_that_the_inspection_did_not_see_is_named_when_it_is_read(runs, tmp_path):
    run = RunFolder.open(shutil.copytree(runs[0], tmp_path / "moved"))
    inspected = build_result(run, run.current_status())
    for image in run.path.glob("blobs/*/*.png"):
        image.unlink()

    _, missing = write_report(run, tmp_path / "r.html", result=inspected)

    assert set(missing) == {"some screenshots"}
    assert "Missing or damaged: some screenshots" in (tmp_path / "r.html").read_text()


async def test_flipped_episodes_open_side_by_side(page, runs, tmp_path):
    written("compare", *runs, "--output", tmp_path / "both.html")
    await page.goto((tmp_path / "both.html").as_uri())

    await expect(page.locator("h1")).to_contain_text("These runs cannot tell A and B apart")
    await expect(page.locator("#these-tasks")).to_contain_text("-50 points")
    await page.get_by_role("link", name="save").first.click()
    await expect(page.locator("dialog .viewer h2")).to_contain_text(["save passed", "save failed"])


async def test_the_gallery_shows_every_screenshot(page, runs, tmp_path):
    written("export", runs[0], "--format", "gallery", "--output", tmp_path / "gallery.html")
    await page.goto((tmp_path / "gallery.html").as_uri())

    episodes = json.loads((runs[0] / "result.json").read_text())["episodes"]
    await expect(page.locator("img")).to_have_count(
        sum(len(episode["details"]["screenshots"]) for episode in episodes)
    )
    await expect(page.locator("img").first).to_have_js_property("naturalWidth", 1280)


def test_the_stored_run_of_format_1_gets_a_report(tmp_path):
    done = written("report", ROOT / "tests/fixtures/runs/format-1", "-o", tmp_path / "r.html")

    assert done.stderr == ""
    assert "shop-safe.cancel-easy" in (tmp_path / "r.html").read_text()


def test_a_report_overwrites_nothing_else(runs, tmp_path):
    (tmp_path / "r_files").mkdir()

    assert ".html file" in refusal("report", runs[0], "--output", runs[0] / "plan.json")
    assert "in the way" in refusal("report", runs[0], "-o", tmp_path / "r.html", "--layout=folder")


def test_every_word_has_its_chinese():
    sources = "".join(path.read_text() for path in (HOME / "templates").iterdir())
    names = [*KINDS, *StopReason, *PolicyStatus, *get_args(Dimension)]
    words = {*re.findall(r"\b_\('([^']+)'", sources), *(name.replace("_", " ") for name in names)}
    chinese = translations("zh")

    assert words - chinese.keys() == set()
    for english, translated in chinese.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", translated))


def test_a_task_whose_checks_are_drawn_from_its_seed_awaits_no_judge(tmp_path):
    run = shutil.copytree(ROOT / "tests/fixtures/runs/format-1", tmp_path / "run")

    assert "Nothing is left to judge" in written("judge", run).stderr
