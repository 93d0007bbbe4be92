"""The WorkArena suite: levels 1 to 3, on a ServiceNow instance."""

from collections.abc import Iterator, Mapping

from green_service.net.addresses import origin
from green_service.records.task import Reach, Task
from green_service.suites.browsergym import BrowserGymSuite, published
from green_service.suites.browsergym.published import BenchmarkSetup
from webassay.errors import InputError

URL, USER, PASSWORD = (f"SNOW_INSTANCE_{name}" for name in ("URL", "UNAME", "PWD"))
_PACKAGE = "browsergym-workarena", "workarena"


class WorkArenaSuite(BrowserGymSuite):
    """Tasks that can be played side by side, since each episode has a user of its own."""

    position = 80
    variables = (*BrowserGymSuite.variables, "SNOW_")
    drivers = {"workarena": f"{__name__}.driver:WorkArenaDriver"}

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        rows = published.table(self.name)
        url = published.address(URL, environ)
        atomic = [row["task_name"] for row in rows if row["level"] == "l1"]
        seeds = dict(zip(atomic, published.seeds(len(atomic), each=10, below=1000), strict=True))
        return [
            Task(
                name=(name := row["task_name"]),
                driver="workarena",
                setup=BenchmarkSetup(
                    benchmark=self.name,
                    id=name,
                    addresses={URL: url},
                    needed=[URL],
                    require_login=True,
                ).model_dump(),
                **published.SCORING,
                reach=Reach(
                    origins=[origin(url)] if url else [], back_ends=published.extra_origins(environ)
                ),
                worker=self.name,
                # A set-up makes its records one call at a time, and waits for each.
                extra_timeout=600,
                actions=["workarena" if name in seeds else "workarena++"],
                max_steps=15 if name in seeds else 50,
                published_seeds=seeds.get(name, []),
                tags=[row["level"], row["category"].replace(" ", "-")],
                site="servicenow",
                split=row["browsergym_split"],
            )
            for row in rows
        ]

    def with_published_seeds(self, tasks: list[Task], environ: Mapping[str, str]) -> list[Task]:
        """Leaves out the tasks of levels 2 and 3 that are not in their published sample."""
        if all(task.published_seeds for task in tasks):
            return tasks
        if problems := published.missing_package(*_PACKAGE):
            raise InputError(
                f"WorkArena's own code draws the published seeds of L2 and L3. {problems[0]}"
            )
        drawn = published.inventory("curriculum", "browsergym.workarena", environ)
        return [
            task.model_copy(update={"published_seeds": seeds})
            for task in tasks
            if (seeds := task.published_seeds or drawn.get(task.name))
        ]

    def naming_advice(self) -> str:
        return "Choose a level with --tag l1, l2 or l3."

    def missing(self, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
        yield from published.missing_package(*_PACKAGE)
        for variable, what in {USER: "name", PASSWORD: "password"}.items():
            if not environ.get(variable):
                yield f"Set {variable} to the {what} of the ServiceNow instance's administrator."

    def browsergym_name(self, task: Task) -> str | None:
        level = next(tag for tag in task.tags if tag in ("l1", "l2", "l3"))
        return "workarena_l1" if level == "l1" else f"workarena_{level}_agent_curriculum_eval"
