"""`webassay compare`, which says whether one run beat another."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from green_service.cli import options as opt
from webassay.errors import InputError

if TYPE_CHECKING:
    from green_service.records.comparison import Comparison


def compare(
    run_a: Annotated[
        str, typer.Argument(metavar="RUN_A", help="The run to compare with: its folder or id.")
    ],
    run_b: Annotated[str, typer.Argument(metavar="RUN_B", help="The run that may be better.")],
    metric: opt.Metric = "success",
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit with 1 if B is worse on these tasks, or if missing episodes could hide that.",
        ),
    ] = False,
    form: Annotated[
        Literal["text", "markdown"],
        typer.Option("--format", help="markdown suits a pull request or a job's summary."),
    ] = "text",
    output: opt.Page = None,
    locale: opt.Locale = "en",
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Say whether agent B beats agent A, from the episodes that both played."""
    from green_service.analysis.compare import compare_runs
    from green_service.cli import display
    from green_service.reports.comparison_text import as_markdown
    from green_service.reports.output import check_output
    from green_service.store.folder import RunFolder

    if as_json and form == "markdown":
        raise InputError("Give --json or --format markdown, not both.")
    a, b = RunFolder.find(run_a, out), RunFolder.find(run_b, out)
    if output:
        check_output(output)
    comparison = compare_runs(a, b, metric)
    if output:
        from green_service.reports.writing import write_comparison

        write_comparison(comparison, a, b, output, locale)
    if as_json:
        print(comparison.model_dump_json(indent=1))
    elif form == "markdown":
        print(as_markdown(comparison))
    else:
        _show(comparison)
    for warning in comparison.warnings:
        display.warn(warning)
    if output:
        display.note(f"The comparison is in {output}")
    if fail_on_regression:
        gate = comparison.gate
        display.note(f"The gate {'passed' if gate.passed else 'failed'}. {gate.reason}")
        if not gate.passed:
            raise typer.Exit(1)


def _show(comparison: "Comparison") -> None:
    from green_service.cli import display
    from green_service.reports.comparison_text import answers, overview, tables

    for table in tables(comparison):
        display.columns(table.headings, table.rows)
        if table.more:
            display.say(f"... and {table.more} more. --json lists them all.")
        print()
    display.say(overview(comparison))
    for question, answer in answers(comparison).items():
        display.say(f"{question}: {answer}", "bold")
