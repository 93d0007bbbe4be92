"""Generated task files, and CAMEL's."""

import json
import os
import re
from pathlib import Path

import pytest

from green_service.suites.shop.generator import generate_tasks
from green_service.suites.shop.kinds import KINDS
from green_service.tasks.formats import load_tasks
from tests.suites.shop.shopper import Shopper
from tests.support.processes import ROOT, refusal, webassay
from webassay.errors import InputError

MUG = {"id": 1, "name": "Mug", "price": 3}


@pytest.fixture
def camel_file():
    data = Path(os.environ.get("WEBASSAY_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not (path := data / "camel" / "task.json").is_file():
        pytest.skip(f"CAMEL's task.json is not at {path}. Set WEBASSAY_TEST_DATA.")
    return path.absolute()


async def assert_sound(tasks):
    for task in tasks:
        shopper = await Shopper.on(task)
        assert shopper.outcome == "failed", task.goal
        assert (await shopper.do(*task.solution)).outcome == "passed", task.goal


def generate(path, *args):
    done = webassay("generate", "--output", path, *args)
    assert done.returncode == 0, done.stderr
    return load_tasks(path, os.environ), done.stderr


async def test_generated_tasks_load_and_are_solved(tmp_path):
    tasks, _ = generate(tmp_path / "tasks.yaml", "--count", 64, "--seed", 9)
    assert len(tasks) == 64
    assert {task.tags[-1] for task in tasks} == set(KINDS)
    assert not any(task.reach.public for task in tasks)
    await assert_sound(tasks)


async def test_a_users_awkward_products_give_sound_tasks(tmp_path):
    names = ["Cart", "Orders", "Pan", 'Pan 12" <b>', "Cook's pan #2", "a\\b ${HOME}", "茶碗", "{x}"]
    rows = [f"{name};{index * 7 + 2},50 €;{index + 1}" for index, name in enumerate(names)]
    (catalogue := tmp_path / "mine.csv").write_text(
        "\n".join(["name;price;stock", *rows]), "utf-16"
    )
    tasks, said = generate(tmp_path / "tasks.json", "--catalogue", catalogue, "--count", 60)
    assert "no task of: best-rated" in said
    assert any("€" in task.goal for task in tasks)
    await assert_sound(tasks)


def test_a_seed_fixes_the_tasks_and_a_larger_count_only_adds():
    def goals(count, seed):
        return [
            task["goal"] for task in generate_tasks(count, seed, ["add", "questions"])[0]["tasks"]
        ]

    assert goals(8, 1) == goals(20, 1)[:8] != goals(8, 2)


def test_generate_refuses_what_it_cannot_do(tmp_path):
    (path := tmp_path / "one.json").write_text(json.dumps(MUG))
    assert "Did you mean 'compare'" in refusal("generate", "--kinds", "add,compair")
    assert "kind compare" in refusal("generate", "--catalogue", path, "--kinds", "add,compare")
    assert "overwrite" in refusal("generate", "--catalogue", path, "--output", path)


async def test_camels_own_file_is_a_task_and_a_catalogue(camel_file, tmp_path):
    [task] = load_tasks(camel_file, os.environ)
    assert task.name == "task.0"
    assert '1 of "Gaming Laptop" and 1 of "Wireless Mouse"' in task.goal
    tasks, _ = generate(tmp_path / "tasks.yaml", "--catalogue", camel_file, "--count", 32)
    await assert_sound([task, *tasks])


@pytest.mark.parametrize(("adds", "outcome"), [(1, "failed"), (2, "passed"), (3, "failed")])
async def test_camels_target_is_graded_with_real_quantities(tmp_path, adds, outcome):
    document = {"products": [MUG], "ground_truth_cart": [{"id": 1, "quantity": 2}]}
    (path := tmp_path / "two.json").write_text(json.dumps(document))
    shopper = await Shopper.on(*load_tasks(path, os.environ))
    assert (await shopper.do(*["""click("button 'Add Mug")"""] * adds)).outcome == outcome


@pytest.mark.parametrize(
    ("products", "cart", "field"),
    [
        ([MUG], [], "ground_truth_cart"),
        ([MUG], [{"id": 5}], "ground_truth_cart.0.id"),
        ([MUG], [{"id": 1, "quantity": 0}], "ground_truth_cart.0.quantity"),
        ([MUG | {"price": "free"}], [{"id": 1}], "products.0.price"),
        ([MUG, MUG], [{"id": 1}], "products: the id 1"),
    ],
)
def test_a_bad_camel_file_is_refused_by_field(tmp_path, products, cart, field):
    path = tmp_path / "task.json"
    path.write_text(json.dumps({"products": products, "ground_truth_cart": cart}))
    with pytest.raises(InputError, match=re.escape(f"task.json: {field}")):
        load_tasks(path, os.environ)
