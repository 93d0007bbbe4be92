"""`webassay audit`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from green_service.cli import options as opt

if TYPE_CHECKING:
    from green_service.analysis.audit import AuditReport, Remark


def audit(
    tasks: Annotated[
        list[str], typer.Argument(metavar="TASK...", help="Ids, globs, suites or task files.")
    ],
    task_ids: opt.TaskIds = None,
    exclude: opt.Exclude = None,
    tag: opt.Tag = None,
    site: opt.Site = None,
    split: opt.Split = None,
    limit: opt.Limit = None,
    seeds: opt.Seeds = None,
    seed: opt.Seed = None,
    storage_state: opt.StorageState = None,
    allow_env: opt.AllowEnv = None,
    concurrency: opt.Concurrency = None,
    out: Annotated[Path | None, typer.Option(help="Keep the audit's runs in this folder.")] = None,
    as_json: opt.Json = False,
) -> None:
    """Test the tasks themselves: the solution must pass, and trivial agents must fail."""
    flags = dict(locals())
    import asyncio
    from contextlib import closing
    from tempfile import TemporaryDirectory

    from green_service.analysis.audit import Audit
    from green_service.cli import display
    from green_service.records.config import read_config
    from green_service.runs.choosing import choose_tasks
    from green_service.runs.preflight import preflight
    from green_service.workers.pool import Pool

    opt.allow_variables(allow_env)
    config, _ = read_config(flags | {"seeds": seed or seeds, "screenshots": out is not None})
    trial = Audit(config, choose_tasks(config, storage_state))

    async def play() -> "AuditReport":
        await preflight(trial.playable, os.environ)
        with (
            closing(Pool(os.environ)) as pool,
            TemporaryDirectory() as scratch,
            display.progress(trial.report.episodes, quietly=True) as on_episode,
        ):
            return await trial.run(pool, out or Path(scratch), on_episode)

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
        which = ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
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
    groups: dict[tuple[str, str], list[str]] = {}
    for remark in sorted(remarks, key=lambda remark: remark.task_name):
        group = groups.setdefault((remark.task_name if by_task else "", remark.problem), [])
        if (member := str(remark.seed) if by_task else remark.task_name) not in group[-1:]:
            group.append(member)
    return groups
