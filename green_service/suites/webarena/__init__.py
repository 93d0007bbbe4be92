"""The WebArena family of suites: WebArena, its Lite and Verified editions, and VisualWebArena."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from green_service.records.task import Task
from green_service.suites.browsergym import BrowserGymSuite
from green_service.suites.webarena import listing, requirements
from green_service.suites.webarena.deployments import ARENAS
from webassay.errors import InputError, WebassayError
from webassay.text import counted

_MAX_ALIAS_DIGITS = 5


class WebArenaSuite(BrowserGymSuite):
    """One of the four benchmarks, chosen by the name of its entry point."""

    variables = (*BrowserGymSuite.variables, "WA_", "VWA_", "DATASET")
    drivers = {"arena": f"{__name__}.driver:WebArenaDriver"}

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.position = 70 + list(ARENAS).index(name)

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        return listing.tasks(self.name, environ)

    def warm_ups(self, environ: Mapping[str, str]) -> list[Task]:
        return listing.warm_ups(self.name, environ)

    def find_alias(self, name: str, tasks: Iterable[Task]) -> Task | None:
        """Reads `webarena.reddit.1` as the second task that uses that site."""
        site, _, number = name.removeprefix(f"{self.name}.").partition(".")
        if not number.isdecimal() or len(number) > _MAX_ALIAS_DIGITS:
            return None
        on_site = [task for task in tasks if site in (task.site or "").split("+")]
        return on_site[int(number)] if int(number) < len(on_site) else None

    def naming_advice(self) -> str:
        sites = ", ".join(site for site in ARENAS[self.name].sites if site != "homepage")
        return f"{self.name}.SITE.N names a site's N-th task, from 0. The sites: {sites}."

    def browsergym_name(self, task: Task) -> str | None:
        return "webarena_lite" if self.name == "webarenalite" else self.name

    def packages(self) -> list[str]:
        # BrowserGym's package does not pin Verified's evaluator.
        evaluator = ["webarena-verified"] if self.name == "webarena_verified" else []
        return super().packages() + evaluator

    def missing(self, tasks: list[Task], environ: Mapping[str, str]) -> Iterator[str]:
        return requirements.missing(self.name, tasks, environ)

    async def preflight(self, tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
        from green_service.suites.webarena.reset_server import server_problem

        problems = await super().preflight(tasks, environ)
        for variable in sorted({task.reset for task in tasks if task.reset}):
            if problem := await server_problem(variable, environ):
                problems.append(problem)
        return problems

    async def prepare(self, tasks: list[Task], environ: Mapping[str, str]) -> list[str]:
        """Tries the judge once, and makes the tasks name the model that answered."""
        judged = [task for task in tasks if task.setup.get("judge_model")]
        if not judged:
            return []
        from green_service.suites.webarena.judge import AnswerJudge

        judge = AnswerJudge(str(judged[0].setup["judge_model"]), environ, may_replace=True)
        try:
            await judge.check()
        except WebassayError as error:
            raise InputError(
                f"The judge of {counted(len(judged), 'task')} tagged fuzzy cannot be used. {error}"
            ) from None
        for task in judged:
            task.setup["judge_model"] = judge.model.name
        return [judge.model.notice] if judge.model.notice else []

    async def reset_sites(self, server: str, sites: Sequence[str]) -> None:
        from green_service.suites.webarena.reset_server import reset_sites

        await reset_sites(server, sites)
