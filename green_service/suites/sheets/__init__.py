"""The `sheets` suite: tasks on a bundled spreadsheet, whose data change with the seed."""

from collections.abc import Mapping
from random import Random

from green_service.records.setup import Goto, PageSetup
from green_service.records.task import Reach, Task
from green_service.sites import site_url
from green_service.suites.sheets.kinds import KINDS
from green_service.suites.sheets.steps import SheetsFromBytes, SheetsFromXlsx
from green_service.tasks.suite import Suite

_ORIGIN = site_url("sheet")


class SheetsSuite(Suite):
    """One task for each kind of spreadsheet problem."""

    position = 40
    setup_steps = (SheetsFromXlsx, SheetsFromBytes)

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        return [
            Task(
                name=f"sheets.{kind}",
                setup=PageSetup(sites={"sheet": {}}).dump(),
                reach=Reach(origins=[_ORIGIN]),
                max_steps=30,
                tags=tags,
                site="sheet",
            )
            for kind, (_, tags) in KINDS.items()
        ]

    def draw(self, task: Task, seed: int) -> Task:
        make, _ = KINDS[task.name.removeprefix("sheets.")]
        problem = make(Random(f"{task.name} {seed}"))
        setup = PageSetup(sites={"sheet": problem.params()}, steps=[Goto(url=f"{_ORIGIN}/")])
        return task.model_copy(
            update={
                "goal": f"{problem.goal} Leave the other filled cells as they are.",
                "setup": setup.dump(),
                "checks": [check.spec() for check in problem.checks()],
                "solution": problem.solution,
            }
        )
