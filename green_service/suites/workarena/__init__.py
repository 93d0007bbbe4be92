"""WorkArena, L1 to L3, on a ServiceNow instance. Each episode has a user of its own there."""

from collections.abc import Iterator, Mapping

from green_service.net.addresses import origin
from green_service.records.task import Reach, Task
from green_service.suites.browsergym import published
from green_service.suites.browsergym.published import BenchmarkSetup
from webassay.errors import InputError

URL, USER, PASSWORD = (f"SNOW_INSTANCE_{name}" for name in ("URL", "UNAME", "PWD"))
_PACKAGE = "browsergym-workarena", "workarena"


def tasks(suite: str, environ: Mapping[str, str]) -> list[Task]:
    rows, url = published.table(suite), published.address(URL, environ)
    atomic = [row["task_name"] for row in rows if row["level"] == "l1"]
    seeds = dict(zip(atomic, published.seeds(len(atomic), each=10, below=1000), strict=True))
    return [
        Task(
            name=(name := row["task_name"]),
            driver="workarena",
            setup=BenchmarkSetup(
                benchmark=suite, id=name, addresses={URL: url}, needed=[URL], require_login=True
            ).model_dump(),
            **published.SCORING,
            reach=Reach(
                origins=[origin(url)] if url else [], back_ends=published.extra_origins(environ)
            ),
            worker=suite,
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


def with_curriculum(tasks: list[Task], environ: Mapping[str, str]) -> list[Task]:
    """L2 and L3 publish a sample of tasks and seeds. The tasks outside it are left out."""
    for problem in published.lacks_package(*_PACKAGE):
        raise InputError(f"WorkArena's own code draws the published seeds of L2 and L3. {problem}")
    drawn = published.inventory("curriculum", "browsergym.workarena", environ)
    seeded = [
        task.model_copy(update={"published_seeds": seeds})
        for task in tasks
        if (seeds := task.published_seeds or drawn.get(task.name))
    ]
    if not seeded:
        raise InputError("WorkArena's curriculum has none of these tasks. Give --seeds a count.")
    return seeded


def advice(suite: str) -> str:
    return " Choose a level with --tag l1, l2 or l3."


def lacks(suite: str, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
    yield from published.lacks_package(*_PACKAGE)
    for variable, what in {USER: "name", PASSWORD: "password"}.items():
        if not environ.get(variable):
            yield f"Set {variable} to the {what} of the ServiceNow instance's administrator."
