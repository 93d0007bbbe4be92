"""`webassay audit`, which tests the tasks themselves."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from green_service.cli import options as opt
from green_service.records.config import Config
from green_service.runs.settings import SETTINGS, TASK_FILTERS, read_settings
from webassay.flags import setting_flags

if TYPE_CHECKING:
    from green_service.analysis.audit import AuditReport, Remark


_NAMES = (*TASK_FILTERS, "seeds", "concurrency", "browser_timeout", "stock_waits")
"""The settings that bear on tasks. The audit brings its own agents, so theirs are not read."""


@setting_flags(SETTINGS[name] for name in _NAMES)
def audit(
    flags: dict[str, Any],
    tasks: Annotated[
        list[str], typer.Argument(metavar="TASK...", help="Ids, globs, suites or task files.")
    ],
    seed: opt.Seed = None,
    storage_state: opt.StorageState = None,
    var: opt.Vars = None,
    allow_env: opt.AllowEnv = None,
    allow_code: opt.AllowCode = False,
    out: Annotated[Path | None, typer.Option(help="Keep the audit's runs in this folder.")] = None,
    as_json: opt.Json = False,
) -> None:
    """Test the tasks themselves: the solution must pass, and trivial agents must fail."""
    import asyncio
    from contextlib import closing
    from tempfile import TemporaryDirectory

    from green_service.analysis.audit import Audit
    from green_service.cli import display
    from green_service.cli.terminal import CountingObserver
    from green_service.runs.host import RunHost
    from green_service.runs.task_choice import choose_tasks
    from green_service.workers.pool import Pool

    opt.allow_variables(allow_env)
    settings = read_settings(opt.with_seeds(flags, seed), None, _NAMES)
    config = Config.from_values(settings | {"tasks": tasks, "screenshots": out is not None})
    chosen = choose_tasks(config, os.environ, storage_state, given_vars=opt.read_vars(var))
    planned = Audit(config, chosen)

    async def play() -> "AuditReport":
        with (
            Pool(os.environ) as pool,
            TemporaryDirectory() as scratch,
            closing(display.ProgressBar(planned.report.episodes)) as bar,
        ):
            host = RunHost(pool, os.environ, CountingObserver(bar), allow_code=allow_code)
            return await planned.run(host, out or Path(scratch))

    report = asyncio.run(play())
    if as_json:
        print(report.model_dump_json(indent=1))
    else:
        for line in _lines(report):
            display.say(line)
    raise typer.Exit(1 if report.findings else 0)


def _lines(report: "AuditReport") -> list[str]:
    from webassay.text import counted

    lines = [
        f"{name} ({'seed' if len(seeds) == 1 else 'seeds'} {', '.join(seeds)}): {problem}"
        for (name, problem), seeds in _grouped(report.findings, by_task=True).items()
    ]
    for (_, problem), names in _grouped(report.not_checked, by_task=False).items():
        which = ", ".join(names[:3])
        if len(names) > 3:
            which += f" and {len(names) - 3} more"
        lines.append(f"Not checked for {which}: {problem}")
    if report.policies_tripped:
        lines.append(f"Policies that their missteps tripped: {report.policies_tripped}")
    if report.blind_channels:
        lines.append(
            f"Blind channels that stayed the same for another answer: {report.blind_channels}"
        )
    found = counted(len(report.findings), "finding") if report.findings else "no findings"
    return [
        *lines,
        f"Audited {counted(report.tasks, 'task')} in {counted(report.episodes, 'episode')}: {found}.",
    ]


def _grouped(remarks: list["Remark"], *, by_task: bool) -> dict[tuple[str, str], list[str]]:
    """Returns the seeds of each task and problem, or else the tasks of each problem."""
    groups: dict[tuple[str, str], list[str]] = {}
    for remark in sorted(remarks, key=lambda remark: remark.task_name):
        group = groups.setdefault((remark.task_name if by_task else "", remark.problem), [])
        member = str(remark.seed) if by_task else remark.task_name
        if member not in group:
            group.append(member)
    return groups
