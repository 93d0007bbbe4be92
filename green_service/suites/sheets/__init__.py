"""Spreadsheet tasks, whose data change with the seed."""

from collections.abc import Mapping
from random import Random

from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Reach, Task
from green_service.sites import site_url
from green_service.suites.sheets.kinds import KINDS

_ORIGIN = site_url("sheet")


def tasks(environ: Mapping[str, str]) -> list[Task]:
    return [
        Task(
            name=f"sheets.{kind}",
            drawn_by="sheets",
            setup=PageSetup(sites={"sheet": {}}).dump(),
            reach=Reach(origins=[_ORIGIN]),
            max_steps=30,
            tags=tags,
            site="sheet",
        )
        for kind, (_, tags) in KINDS.items()
    ]


def draw(task: Task, seed: int) -> Task:
    make, _ = KINDS[task.name.removeprefix("sheets.")]
    problem = make(Random(f"{task.name} {seed}"))
    setup = PageSetup(sites={"sheet": problem.params()}, steps=[Goto(url=f"{_ORIGIN}/")])
    return task.model_copy(
        update={
            "drawn_by": None,
            "goal": f"{problem.goal} Leave the other filled cells as they are.",
            "setup": setup.dump(),
            "checks": [check.spec() for check in problem.checks()],
            "solution": problem.solution,
        }
    )
