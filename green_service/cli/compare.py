"""`webassay compare`, which says whether one run beat another."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from green_service.cli import options as opt
from webassay.text import counted

if TYPE_CHECKING:
    from green_service.records.comparison import Comparison, Side

_MAX_ROWS = 30


def compare(
    run_a: Annotated[
        str, typer.Argument(metavar="RUN_A", help="The run to compare with: its folder or id.")
    ],
    run_b: Annotated[str, typer.Argument(metavar="RUN_B", help="The run that may be better.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "--html", metavar="FILE", help="Also write an HTML page."),
    ] = None,
    locale: Annotated[Literal["en", "zh"], typer.Option(help="The page's language.")] = "en",
    out: opt.Out = Path("results"),
    as_json: opt.Json = False,
) -> None:
    """Say whether agent B beats agent A, from the episodes that both played."""
    from green_service.analysis.compare import compare_runs
    from green_service.cli import display
    from green_service.reports.output import check_output
    from green_service.store.folder import RunFolder

    a, b = RunFolder.find(run_a, out), RunFolder.find(run_b, out)
    if output:
        check_output(output)
    comparison = compare_runs(a, b)
    if output:
        from green_service.reports.writing import write_comparison

        write_comparison(comparison, a, b, output, locale)
    if as_json:
        print(comparison.model_dump_json(indent=1))
    else:
        _show(comparison)
    for warning in comparison.warnings:
        display.warn(warning)
    if output:
        display.note(f"The comparison is in {output}")


def _show(comparison: "Comparison") -> None:
    from green_service.cli import display

    def table(headings: list[str], rows: list[list[str]]) -> None:
        if rows:
            display.columns(headings, rows[:_MAX_ROWS])
            if len(rows) > _MAX_ROWS:
                display.say(f"... and {len(rows) - _MAX_ROWS} more. --json lists them all.")
            print()

    a, b = (_figures(side, comparison.pairs) for side in (comparison.a, comparison.b))
    table(["", "A", "B"], [[name, a[name], b[name]] for name in a])
    table(
        ["Flipped", "Seed", "Repeat", "A", "B"],
        [[f.task_name, str(f.seed), str(f.repeat), f.a, f.b] for f in comparison.flipped],
    )
    table(
        ["Setting", "A", "B"],
        [[c.setting, _shown(c.a), _shown(c.b)] for c in comparison.settings_changed],
    )
    low, high = comparison.ci95
    display.say(
        f"B minus A: {comparison.difference:+g} points (95% interval {low:g} to {high:g}; "
        f"p = {comparison.p_value:.3g}), over {counted(comparison.pairs, 'pair')} "
        f"of {counted(comparison.tasks, 'task')}."
    )
    display.say(comparison.conclusion, "bold")


def _figures(side: "Side", pairs: int) -> dict[str, str]:
    def known(value: float | None, form: str = "{}") -> str:
        return "unknown" if value is None else form.format(value)

    return {
        "Run": side.run_id,
        "Agent": side.agent,
        "Model": side.model,
        "Passed": f"{side.score}/{pairs} ({side.pass_rate:g}%)",
        "Steps": str(side.steps),
        "Agent time": f"{side.agent_seconds:.1f} s",
        "Environment time": f"{side.environment_seconds:.1f} s",
        "Tokens in": known(side.usage.input_tokens),
        "Tokens out": known(side.usage.output_tokens),
        "Cost": known(side.usage.cost_usd, "${:.4f}"),
    }


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return "varies by task"
    if isinstance(value, list):
        return ",".join(map(str, value))
    if value is None:
        return "not set"
    return value if isinstance(value, str) else json.dumps(value)
