"""A setting is declared once, and its flag, variable and row in the docs follow."""

import json

import pytest
from typer.main import get_command

from green_service.cli import app
from green_service.records.config import Config
from green_service.records.judgement import JudgeSettings
from green_service.runs.settings import SETTINGS, read_settings
from tests.support.processes import refusal, result_of
from tests.support.settings_table import PAGES, with_current_table


def test_every_field_of_the_config_is_a_setting_and_every_setting_is_a_flag_of_run():
    assert list(Config.settings()) == list(Config.model_fields)
    flags = {flag for option in get_command(app).commands["run"].params for flag in option.opts}
    assert {setting.flag for setting in SETTINGS.values()} <= flags


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_table_is_current(page):
    assert page.read_text() == with_current_table(page), "Run: make settings-tables"


def test_every_setting_is_read_from_its_variable(monkeypatch):
    for name in SETTINGS:
        monkeypatch.setenv(f"WEBASSAY_{name.upper()}", f" for-{name} ")
    expected = {name: f"for-{name}" for name in SETTINGS} | {"tasks": ["for-tasks"]}
    assert read_settings({}, None, SETTINGS) == expected


def test_a_stored_plan_takes_nothing_from_the_environment(monkeypatch):
    monkeypatch.setenv("WEBASSAY_MAX_STEPS", "3")
    monkeypatch.setenv("WEBASSAY_JUDGE_BASE_URL", "http://elsewhere.test")
    assert Config.model_validate({}).max_steps is None
    assert JudgeSettings.model_validate({}).base_url is None


def test_seeds_may_be_a_comma_list():
    assert [Config(seeds=text).seeds for text in ("3", "3,", "3, 7")] == [3, [3], [3, 7]]


def test_a_bad_value_of_a_flag_names_its_setting():
    assert "max_steps: Input should be a valid integer" in refusal("run", "--max-steps", "many")


def test_the_audit_reads_the_variables_that_bear_on_tasks(tmp_path):
    task = {
        "goal": "Say the word.",
        "setup": [{"load_html_content": "<p>Hello</p>"}],
        "checks": {"response_is": "tea"},
        "solution": ["finish('tea')"],
    }
    tasks = [task | {"id": "kept"}, task | {"id": "left-out"}]
    (tmp_path / "tasks.json").write_text(json.dumps(tasks))
    variables = {"WEBASSAY_EXCLUDE": "left-out", "WEBASSAY_DRIVE": "true"}
    report = result_of("audit", tmp_path / "tasks.json", env=variables)
    assert (report["tasks"], report["findings"]) == (1, [])
