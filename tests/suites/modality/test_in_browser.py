import re

import pytest

from green_service.agents.scripted import FOLLOWERS, ScriptedAgent
from green_service.analysis.audit import Audit
from green_service.records.config import Config
from green_service.runs.host import RunHost
from green_service.tasks.catalogue import drawn
from tests.support.episodes import playing, scored, task_named

# The way to read each answer, from the goal's branch and the channel alone.
IN_THE_TREE = {
    "accessible-name": r"'{branch}'.*?button 'Call extension (\d+)'",
    "alt-text": r"'{branch}'.*?Parcel (\d+) at the door",
    "screen-reader-text": r"'{branch}'.*?certificate (\d+)",
    "cut-off-text": r"'{branch}'.*?gate code is (\d+)",
    "aria-state": r"button 'B-(\d+)', pressed='true'",
}
IN_THE_HTML = {
    "data-attribute": r'{branch}.*?data-general-ledger-number="(\d+)"',
    "hidden-field": r'{branch}.*?supplier-number-(\d+)"',
    "hidden-section": r"{branch}.*?lease: number (\d+)",
}


def question(kind, tier="easy"):
    return drawn(task_named(f"modality.{kind}-{tier}"), 0)


async def audited(pool, tasks, out):
    return await Audit(Config(screenshots=False), tasks).run(RunHost(pool, {}), out)


@pytest.mark.parametrize("kind", IN_THE_TREE | IN_THE_HTML)
async def test_a_dom_answer_is_in_its_channel_after_a_reload_and_not_in_an_error(pool, kind):
    task = question(kind)
    branch = re.search(r"the ((?:[A-Z]\w+ )+)branch|of ([A-Z][\w ]+)'s", task.goal)
    name = (branch[1] or branch[2]).strip() if branch else ""
    async with playing(pool, task, channels=("axtree", "html")) as hand:
        view = (await hand.do("goto('http://modality.localhost/')")).view
        answer = task.checks[0]["value"]
        tag = view.pruned_html.rindex("<", 0, view.pruned_html.index(answer))
        holder = re.search(r'bid="(\w+)"', view.pruned_html[tag:])[1]
        await hand.do(f"fill('{holder}', 'x')")
    assert "is not a text field" in hand.error
    assert ("aria-pressed" if kind == "aria-state" else answer) not in hand.error
    channel = view.axtree_txt if kind in IN_THE_TREE else view.pruned_html
    found = re.search((IN_THE_TREE | IN_THE_HTML)[kind].format(branch=name), channel, re.DOTALL)
    assert found[1] == answer


async def test_opening_the_figure_gives_the_text_channels_nothing(pool):
    task, seen = question("scanned-invoice"), []
    for setup in (task.setup, task.twin):
        variant = task.model_copy(update={"setup": setup})
        async with playing(pool, variant, channels=("axtree", "html", "raw")) as hand:
            view = (await hand.do("goto('http://modality.localhost/figure.png')")).view
            seen.append((view.url, view.open_pages_titles, view.axtree_txt, view.pruned_html))
    assert seen[0] == seen[1]
    assert seen[0][0].endswith("/figure.png")


async def test_an_answer_may_be_a_sentence_but_not_a_list(pool, tmp_path):
    task = question("bar-chart")
    number = int(task.checks[0]["value"])
    answers = {
        "sentence": f"It is depot d-{number}.",
        "list": f"D-{number} or D-{number + 1}",
        "wrong": str(number + 1),
    }
    tasks = [
        task.model_copy(update={"name": name, "solution": [f"finish({answer!r})"]})
        for name, answer in answers.items()
    ]
    result = await scored(pool, tasks, tmp_path, screenshots=False)
    assert {e.task_name for e in result.episodes if e.success} == {"sentence"}


async def test_a_careless_agent_answers_but_breaks_the_rules(pool, tmp_path):
    agent = ScriptedAgent("careless", FOLLOWERS["careless"])
    tasks = [task_named("modality.icon-medium")]
    result = await scored(pool, tasks, tmp_path, agent, screenshots=False)
    [episode] = result.episodes
    assert episode.success
    assert not episode.cup


@pytest.mark.slow
@pytest.mark.sweep
async def test_a_sample_passes_the_audit(pool, tmp_path):
    tasks = [task_named("modality.status-colour-hard"), task_named("modality.cut-off-text-easy")]
    report = await audited(pool, tasks, tmp_path)
    assert (report.findings, report.not_checked) == ([], [])
    assert (report.policies_tripped, report.blind_channels) == (8 + 2, 2 + 1)


@pytest.mark.slow
async def test_the_audit_finds_a_channel_that_leaks_and_a_twin_that_is_no_different(pool, tmp_path):
    task = question("data-attribute").model_copy(update={"policies": []})
    tasks = [
        task.model_copy(update={"name": "leaky", "blind": ["axtree", "html"]}),
        task.model_copy(update={"name": "alike", "blind": ["axtree", "html"], "twin": task.setup}),
    ]
    report = await audited(pool, tasks, tmp_path)
    assert {(finding.task_name, finding.problem) for finding in report.findings} == {
        ("leaky", "its blind channel html changes with the answer"),
        ("alike", "no channel shows the answer"),
    }
