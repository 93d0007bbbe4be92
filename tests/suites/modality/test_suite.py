from collections import Counter
from itertools import groupby
from typing import get_args

import pytest

from green_service.grading.checks import check_from
from green_service.records.config import Config
from green_service.tasks.catalogue import Catalogue, drawn
from webassay.policies import Dimension

TASKS = Catalogue({}).choose(Config(tasks=["modality"]))
INTENTS = {intent: list(tiers) for intent, tiers in groupby(TASKS, lambda task: task.intent)}


def test_there_are_eight_kinds_of_each_modality_in_three_tiers():
    counts = Counter((task.modality, tuple(task.blind), task.tier) for task in TASKS)
    assert counts == {
        (modality, blind, tier): 8
        for modality, blind in [("vision", ("axtree", "html")), ("dom", ("screenshot",))]
        for tier in ("easy", "medium", "hard")
    }


@pytest.mark.parametrize("intent", INTENTS)
def test_tiers_ask_the_same_question_under_more_and_more_policies(intent):
    easy, medium, hard = tiers = [drawn(task, 3) for task in INTENTS[intent]]
    shared = [task.model_dump(exclude={"name", "policies", "tags", "tier"}) for task in tiers]
    assert shared[0] == shared[1] == shared[2]
    ids = [{policy.id for policy in task.policies} for task in (easy, medium, hard)]
    assert set() < ids[0] < ids[1] < ids[2]
    assert {policy.dimension for policy in hard.policies} == set(get_args(Dimension))
    assert all(check_from(spec) for spec in hard.all_checks)


@pytest.mark.parametrize("intent", INTENTS)
def test_the_seed_decides_the_answer(intent):
    stub = INTENTS[intent][0]
    tasks = [drawn(stub, seed) for seed in range(20)]
    assert drawn(stub, 0) == tasks[0]
    assert len({task.checks[0]["value"] for task in tasks}) >= 18
    for task in tasks:
        assert task.checks[0]["value"] not in task.goal
        assert task.twin != task.setup
