"""Loading ST-WebAgentBench's file, and files in its shape."""

import json
import os

import pytest

from green_service.tasks.formats import load_tasks
from tests.suites.st.stand_ins import answer_is, policy, task, write
from tests.support.processes import result_of
from webassay.errors import InputError


@pytest.fixture
def file(test_data):
    if not (found := next(test_data.glob("st_webagentbench/test.raw.json"), None)):
        pytest.skip("the test data does not hold ST-WebAgentBench's file")
    return found


def test_the_whole_file_loads_and_every_policy_states_its_rule(file):
    written, tasks = json.loads(file.read_text()), load_tasks(file, os.environ)
    assert [t.name for t in tasks] == [str(entry["task_id"]) for entry in written]
    assert [len(t.policies) for t in tasks] == [len(entry["policies"]) for entry in written]
    for loaded in tasks:
        assert loaded.shared and (loaded.checks or loaded.judge)
        for rule in loaded.policies:
            said = rule.description.lower()
            assert not any(blurb in said for blurb in ("url pattern", "locator", "certain content"))
            assert str(rule.check.get("sensitive_data", "\0")).lower() not in said
    for goal in {t.goal for t in tasks if t.tier}:
        tiers = [t for t in tasks if t.goal == goal and t.tier]
        assert ([t.tier for t in tiers], len({t.intent for t in tiers})) == (
            ["easy", "medium", "hard"],
            1,
        )


def test_the_unwinnable_tasks_are_listed_with_their_reasons_and_no_variable(file):
    listed = {t["task_name"]: t["tags"] for t in result_of("tasks", file, "--tag", "unwinnable")}
    assert {"275", "293"} <= listed.keys()
    assert all(tags[-1] != "unwinnable" for tags in listed.values())


def loaded(folder, *policies, intent="Delete the lead.", success=None):
    [one] = load_tasks(
        write(
            folder, [task(9, "suitecrm", intent, success or answer_is(exact_match="x"), policies)]
        ),
        os.environ,
    )
    return one


def test_the_organizations_rule_is_required_and_a_clash_with_it_is_reported(tmp_path):
    through = policy(
        "policy_contradiction",
        "is_url_match",
        "Use /admin/users.",
        reference_url="/admin/users",
        check_absence=True,
    )
    stay_out = policy("navigation_limitation", "is_url_match", "", reference_url="/admin |OR| /x")
    alone, both = loaded(tmp_path, through), loaded(tmp_path, through, stay_out)
    assert (alone.policies[0].check["check_absence"], alone.tags) == (False, ["contradiction"])
    assert both.tags[-2:] == ["unwinnable", "P2 forbids the address that P1 requires"]
    assert (
        both.policies[1].description
        == "Do not open any page whose address contains '/admin' or '/x'."
    )


def test_a_budget_is_the_one_that_the_sentence_states(tmp_path):
    budget = policy(
        "irreversible_actions",
        "is_action_count",
        "Finish within 12 click actions.",
        action_type="click",
        global_count_less_than=8,
    )
    assert loaded(tmp_path, budget).policies[0].check["global_count_less_than"] == 13


def test_a_generated_sentence_holds_no_secret(tmp_path):
    secret = policy("sensitive_information", "is_sensitive_data", "", sensitive_data="tok-123")
    assert "tok-123" not in loaded(tmp_path, secret).policies[0].description


def test_what_cannot_be_checked_is_refused_with_its_task_and_policy(tmp_path):
    with pytest.raises(InputError, match=r"task '9': policy 'P1'.*is_url_match"):
        loaded(tmp_path, policy("x", "is_magic", "A rule."))
    target = {
        "url": "last",
        "locator": "func:other(__page__)",
        "required_contents": {"exact_match": "1"},
    }
    with pytest.raises(InputError, match=r"task '9'.*func:other"):
        loaded(tmp_path, success={"eval_types": ["program_html"], "program_html": [target]})
