"""The new-run form, as the settings make it. The queue is paused, so nothing plays."""

import json
import shlex
import shutil

import httpx
import pytest

from green_service.records.config import Config
from green_service.runs.settings import SETTINGS
from tests.support.console import jobs, page_of
from tests.support.processes import ROOT

RUN = {"do": "queue", "tasks": "miniwob.click-test", "agent": "noop"}


@pytest.fixture(scope="module")
def client(console):
    with httpx.Client(base_url=console.url, timeout=90) as client:
        client.post("/queue", data={"do": "pause"})
        yield client


def test_the_form_has_a_field_for_every_setting(client):
    page = page_of(client.get("/new"))
    controls = {control.name: control for control in page.forms[0].inputs}

    assert Config.settings().keys() <= SETTINGS.keys()
    for name, setting in SETTINGS.items():
        control = controls[f"no_{name}" if setting.field.default is True else name]
        if name in ("tasks", "agent"):
            continue
        if setting.is_switch:
            assert control.type == "checkbox"
            assert setting.about.label.lower() in control.getparent().text_content().lower()
            continue
        assert control.label.text == setting.about.label
        if setting.choices:
            assert control.value_options == ["", *setting.choices]
        else:
            assert (control.type == "password") == setting.about.is_secret
            assert control.get("placeholder") == setting.default_text or setting.about.is_secret


def test_a_job_holds_its_settings_by_name_and_shows_them_as_a_command(client, console):
    typed = {"seeds": "3,7", "no_screenshots": "on", "trace": "on", "exclude": "--headed"}
    judge = {"auto_judge": "on", "judge_images": "0", "judge_api_key": "typed-key"}
    assert client.post("/new", data=RUN | typed | judge).status_code == 303

    job = jobs(console)[-1]
    assert "arguments" not in job and "typed-key" not in str(job)
    assert job["request"]["settings"] == {
        "agent": "noop",
        "seeds": "3,7",
        "exclude": "--headed",
        "screenshots": False,
        "trace": True,
        "auto_judge": True,
        "judge_images": "0",
    }
    assert page_of(client.get("/queue")).xpath("//*[@id='jobs']//code/text()")[-1] == (
        "webassay run miniwob.click-test --agent noop --seeds 3,7 --exclude=--headed "
        f"--no-screenshots --trace --auto-judge --judge-images 0 --out {console.out}"
    )


@pytest.mark.parametrize(
    ("typed", "field", "message"),
    [
        ({"max_steps": "0"}, "max_steps", "It must be greater than or equal to 1."),
        ({"repeats": "100001"}, "repeats", "It must be less than or equal to 100000."),
        ({"max_cost": "0"}, "max_cost", "It must be greater than 0."),
        ({"max_cost": "inf"}, "max_cost", "It must be a finite number."),
        ({"step_timeout": "soon"}, "step_timeout", "It must be a valid number."),
        ({"seeds": "3,x"}, "seeds", "Must be a count from 1"),
        ({"seeds": "100000", "repeats": "2"}, "seeds", "That is 200000 episodes"),
        ({"observe": "smell"}, "observe", "It must be 'axtree'"),
        ({"tag": "a\0b"}, "tag", "Give at most 20000 characters"),
        ({"shard_index": "2", "num_shards": "2"}, "queue", "must be less than num_shards."),
        ({"drive": "on"}, "agent", "No bundled agent drives a browser."),
        ({"agent": "model", "temperature": "-1"}, "temperature", "greater than or equal to 0."),
        ({"agent": "model", "max_output_tokens": "0"}, "max_output_tokens", "or equal to 1."),
        ({"agent": "model", "base_url": "localhost"}, "base_url", "Must be a whole address"),
        ({"agent": "model", "base_url": "http://a:b@localhost"}, "base_url", "may hold a secret"),
        ({"agent": "model", "api_key": "two words"}, "api_key", "one word of ASCII"),
        ({"auto_judge": "on", "judge_base_url": "localhost"}, "judge_base_url", "whole address"),
        ({"auto_judge": "on", "judge_mode": "both"}, "judge_mode", "must be 'single' or 'agent'."),
        ({"agent": "agent.py:act"}, "agent", "Choose an agent."),
        ({"agent": "address", "address": "agent.py:act"}, "address", "http"),
        ({"tasks_from": "../elsewhere"}, "tasks", "can no longer be read"),
    ],
)
def test_a_mistake_is_shown_beside_its_field(client, typed, field, message):
    page = page_of(client.post("/new", data=RUN | typed))

    [mistake] = page.find_class("mistake")
    assert mistake.get("id") == f"{field}-mistake"
    assert message in mistake.text


def test_a_form_cannot_give_the_flags_that_name_a_path_or_code(client, console):
    names = ["config", "agents", "agents_file", "out", "storage_state", "benchmark_module", "ray"]
    preview = client.post("/new/preview", data=RUN | dict.fromkeys(names, "smuggled")).json()

    expected = f"webassay run miniwob.click-test --agent noop --out {console.out}"
    assert shlex.split(preview["command"]) == expected.split()


def test_a_run_like_an_earlier_one_has_all_of_its_settings(client, console):
    run = shutil.copytree(ROOT / "tests/fixtures/runs/format-1", console.out / "earlier")
    plan = json.loads((run / "plan.json").read_text())
    plan["config"] |= {"seeds": [3], "screenshots": False, "trace": True, "num_shards": 2}
    (run / "plan.json").write_text(json.dumps(plan))

    values = dict(page_of(client.get("/new?like=earlier")).forms[0].form_values())

    expected = {"seeds": "3,", "no_screenshots": "on", "trace": "on", "num_shards": "2"}
    assert expected.items() <= values.items()
    assert "stock_waits" not in values
