import json
from collections import defaultdict

import pytest

from tests.long.external.installs import FAILED, PASSED, Install, installed, outcomes
from tests.long.external.stand_ins import service_now
from tests.support.processes import result_of

PUBLISHED = """
import json
from browsergym.workarena import get_all_tasks_agents
draws = [pair for level in ("l1", "l2", "l3") for pair in get_all_tasks_agents(level)]
print(json.dumps([(task.get_task_id(), seed) for task, seed in draws]))
"""
OURS = """
import json, os
from green_service.records.config import Config
from green_service.tasks.catalogue import Catalogue
tasks = Catalogue(os.environ).choose(Config(tasks=["workarena"], seeds="published"))
print(json.dumps({task.name: task.published_seeds for task in tasks}))
"""


def variables(instance):
    return {
        "SNOW_INSTANCE_URL": instance.url,
        "SNOW_INSTANCE_UNAME": "admin",
        "SNOW_INSTANCE_PWD": "a-secret",
    }


def test_a_menu_task_makes_its_user_and_checks_the_address(tmp_path):
    [file] = installed("workarena").glob(
        "lib/*/site-packages/browsergym/workarena/**/all_menu.json"
    )
    with service_now() as instance:

        def go(step):
            [module, *_] = (
                m
                for m in json.loads(file.read_bytes())
                if f'"{m["module"]}" module of the "{m["application"]}"' in step["goal"]
            )
            return f"goto({instance.url + module['url']!r})"

        result, _ = Install("workarena", tmp_path).play(
            *("workarena.servicenow.all-menu", "--repeats", 2, "--actions", "nav"),
            replies={"": [[go], [f"goto('{instance.url}/elsewhere')", "finish()"]]},
            env=variables(instance),
        )
    assert outcomes(result) == [PASSED, FAILED]
    assert sum(request.path.startswith("/login.do") for request in instance.requests) == 2


def test_a_knowledge_task_checks_the_answer_and_deletes_its_user(tmp_path):
    [file] = installed("workarena").glob(
        "lib/*/site-packages/browsergym/workarena/**/knowledge_base_configs.json"
    )

    def answer(step):
        asked = next(c for c in json.loads(file.read_bytes()) if c["question"] in step["goal"])
        return f"send_msg_to_user({asked['value']!r})"

    entries = json.loads(next(file.parents[1].rglob("knowledge_base.json")).read_bytes())
    articles = [
        {"short_description": f"Article {n + 1}", "text": entry["article"]}
        for n, entry in enumerate(entries)
    ]
    switches = "commenting mark_as_helpful rating suggesting category_editing"
    base = {"sys_id": "base"} | {f"disable_{switch}": "true" for switch in switches.split()}
    with service_now(kb_knowledge_base=[base], kb_knowledge=articles) as instance:
        result, _ = Install("workarena", tmp_path).play(
            *("workarena.servicenow.knowledge-base-search", "--repeats", 2),
            replies={"": [[answer], ["send_msg_to_user('?')", "finish()"]]},
            env=variables(instance),
        )
    assert outcomes(result) == [PASSED, FAILED]
    users = [id for id, row in instance.made.items() if "user_password" in row]
    deleted = [r.path.rpartition("/")[2] for r in instance.requests if r.method == "DELETE"]
    assert (len(users), deleted) == (2, users)


@pytest.mark.parametrize("level", ["l2", "l3"])
def test_an_infeasible_order_needs_its_reason(level, tmp_path):
    with service_now() as instance:

        def refuse(step):
            # In L3 the instructions are in a private task, which must be closed as skipped.
            instance.tables["vtb_task"] = [{"state": "7"}]
            instructions = f"{step['goal']} {list(instance.made.values())[-1]['description']}"
            return f"report_infeasible({instructions!r})"

        result, _ = Install("workarena", tmp_path).play(
            f"workarena.servicenow.infeasible-navigate-and-order-apple-watch-with-reason-{level}",
            *("--repeats", 2),
            replies={"": [[refuse], ["report_infeasible('?')"]]},
            env=variables(instance),
        )
    assert outcomes(result) == [PASSED, FAILED]


def test_the_published_seeds_are_the_packages_own(tmp_path):
    install, theirs = Install("workarena", tmp_path), defaultdict(list)
    for name, seed in json.loads(install.python("-c", PUBLISHED)):
        theirs[name].append(seed)
    assert json.loads(install.python("-c", OURS)) == theirs


def test_every_listed_task_is_registered(tmp_path):
    install = Install("workarena", tmp_path)
    registered = install.python(
        "-m", "green_service.suites.browsergym.inventory", "tasks", "browsergym.workarena"
    )
    listed = {task["task_name"] for task in result_of("tasks", "workarena")}
    assert listed <= set(json.loads(registered))
