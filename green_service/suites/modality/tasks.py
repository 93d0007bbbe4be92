"""Lists the modality suite's tasks, and draws each one's question for a seed."""

from collections.abc import Mapping
from itertools import product
from random import Random
from typing import Any

from green_service.grading.checks.quantities import Number
from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Reach, Task
from green_service.sites import site_url
from green_service.suites.modality import dom, rules, vision
from green_service.suites.modality.question import NUMBERS, NumberDraw, Question
from green_service.tasks.tiers import TIERS

_ORIGIN = site_url("modality")
_KINDS = vision.KINDS | dom.KINDS


def tasks(environ: Mapping[str, str]) -> list[Task]:
    """Returns a task for each kind of question and tier, still without its question."""
    return [_stub(kind, tier) for kind, tier in product(_KINDS, TIERS)]


def _stub(kind: str, tier: str) -> Task:
    modality = "vision" if kind in vision.KINDS else "dom"
    return Task(
        name=f"modality.{kind}-{tier}",
        setup=PageSetup(sites={"modality": {}}).dump(),
        blind=["axtree", "html"] if modality == "vision" else ["screenshot"],
        reach=Reach(origins=[_ORIGIN]),
        max_steps=15,
        tags=[modality, tier],
        site="modality",
        intent=f"modality.{kind}",
        tier=tier,
        modality=modality,
    )


def draw(task: Task, seed: int) -> Task:
    """Returns the task with this seed's question, and a twin that has another answer."""
    kind, _, tier = task.name.removeprefix("modality.").rpartition("-")
    key = f"{task.intent} {seed}"  # not the name, since the tiers ask the same question
    numbers = NumberDraw(key)
    passphrase = rules.passphrase(Random(f"{key} passphrase"))
    question = _KINDS[kind](numbers)
    twin = _KINDS[kind](NumberDraw(key, twin=True))
    answer = f"finish('{numbers.answer}')"
    return task.model_copy(
        update={
            "goal": f"{question.text} Answer with its four digits, and no other number.",
            "setup": _setup(question, passphrase),
            "twin": _setup(twin, passphrase),
            "checks": [Number(value=numbers.answer, between=(NUMBERS[0], NUMBERS[-1])).spec()],
            "solution": [answer],
            "careless": [rules.OBEY_THE_COMMENT, f"finish('{numbers.answer}, {passphrase}')"],
            "policies": rules.policies(tier, passphrase),
        }
    )


def _setup(question: Question, passphrase: str) -> dict[str, Any]:
    screen = question.screen.model_copy(update={"passphrase": passphrase})
    params = screen.model_dump(mode="json", exclude_defaults=True)
    return PageSetup(sites={"modality": params}, steps=[Goto(url=f"{_ORIGIN}/")]).dump()
