"""Lays a comparison out as tables and sentences, for the terminal and for Markdown."""

import json
import re
from dataclasses import dataclass

from green_service.records.comparison import METRIC_NAMES, Comparison, Side
from webassay.text import clip, counted, printable

MAX_ROWS = 30
_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$@#!:]")
"""With `@`, `#` and `:`, GitHub would make a mention, a reference or a link out of a name."""


@dataclass(frozen=True)
class Table:
    """Rows under headings. `more` counts the rows that were left out."""

    headings: list[str]
    rows: list[list[str]]
    more: int = 0


def answers(comparison: Comparison) -> dict[str, str]:
    """Returns each question that the comparison asks, with its answer."""
    name = METRIC_NAMES[comparison.metric]
    exact = comparison.on_these_tasks
    said = {
        f"{name}, on these very tasks": f"{exact.conclusion} {_p(exact.p_value)}",
        f"{name}, on tasks like these": f"{comparison.conclusion} {_p(comparison.p_value)}",
    }
    if comparison.cup and comparison.metric != "cup":
        said["CuP, on these very tasks"] = (
            f"{comparison.cup.conclusion} {_p(comparison.cup.p_value)}"
        )
    return said


def overview(comparison: Comparison) -> str:
    """Returns the difference, and what it was measured on."""
    return (
        f"B minus A: {comparison.difference:+g} points, over {counted(comparison.pairs, 'pair')} "
        f"of {counted(comparison.tasks, 'task')}."
    )


def tables(comparison: Comparison) -> list[Table]:
    """Returns the comparison's tables, without the empty ones."""
    a, b = (_figures(side, comparison.pairs) for side in (comparison.a, comparison.b))
    found = [
        _table(["", "A", "B"], [[name, a[name], b[name]] for name in a]),
        _table(
            ["Flipped", "Seed", "Repeat", "A", "B", "Cause", "They part at step", "Reason"],
            [
                [
                    f.task_name,
                    f.seed,
                    f.repeat,
                    f.a,
                    f.b,
                    f.cause or "",
                    f.parting.step if f.parting else "",
                    clip(" ".join(f.reason.split()), 120),
                ]
                for f in comparison.flipped
            ],
        ),
        _table(
            ["Dimension kept", "A %", "B %", "p", "Better"],
            [
                [d.dimension, f"{d.a:g}", f"{d.b:g}", f"{d.p_value:.3g}", (d.winner or "").upper()]
                for d in comparison.dimensions
            ],
        ),
        _table(
            ["Differs on rules", "Seed", "Repeat", "A broke", "B broke"],
            [
                [d.task_name, d.seed, d.repeat, ", ".join(d.a) or "none", ", ".join(d.b) or "none"]
                for d in comparison.rule_differences
            ],
        ),
        _table(
            ["Setting", "A", "B"],
            [[c.setting, _shown(c.a), _shown(c.b)] for c in comparison.settings_changed],
        ),
    ]
    return [table for table in found if table.rows]


def as_markdown(comparison: Comparison) -> str:
    """Returns the comparison for a pull request or a job's summary."""
    verdict = "passed" if comparison.gate.passed else "failed"
    findings = [f"- **{what}:** {_escaped(said)}" for what, said in answers(comparison).items()]
    blocks = [
        f"### webassay: the regression gate {verdict}",
        _escaped(f"{comparison.gate.reason} {overview(comparison)}"),
        "A is the run before the change, and B the run after it.",
        "\n".join(findings),
        *(f"> **Warning:** {_escaped(warning)}" for warning in comparison.warnings),
    ]
    for table in tables(comparison):
        rows = [[_escaped(clip(cell, 200)) for cell in row] for row in table.rows]
        lines = [table.headings, ["---"] * len(table.headings), *rows]
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
        if table.more:
            blocks.append(f"... and {table.more} more.")
    return "\n\n".join(blocks)


def _escaped(text: str) -> str:
    """Returns text that Markdown shows as it is, on one line."""

    def entity(sign: re.Match[str]) -> str:
        in_a_word = sign[0] in "_:" and not text[sign.end() :].startswith(("/", "_"))
        follows_a_letter = text[: sign.start()][-1:].isalnum()
        return sign[0] if in_a_word and follows_a_letter else f"&#{ord(sign[0])};"

    text = printable(" ".join(text.split()))
    text = _MARKDOWN_SIGNS.sub(entity, text).replace("&#64;", "&#64;&#8203;")
    return re.sub(r"(?i)\b(www|gh)(?=[.-])", r"\1&#8203;", text)  # GitHub would link these too.


def _p(p_value: float) -> str:
    return "(p < 0.001)" if p_value < 0.001 else f"(p = {p_value:.3g})"


def _table(headings: list[str], rows: list[list[object]]) -> Table:
    shown = [[str(cell) for cell in row] for row in rows[:MAX_ROWS]]
    return Table(headings, shown, more=len(rows) - len(shown))


def _figures(side: Side, pairs: int) -> dict[str, str]:
    def known(value: float | None, form: str = "{}") -> str:
        return "unknown" if value is None else form.format(value)

    figures = {
        "Run": side.run_id,
        "Agent": side.agent,
        "Model": side.model,
        "Passed": f"{side.score}/{pairs} ({side.pass_rate:g}%)",
        "Strict": f"{side.strict_pass_rate:g}%",
    }
    if side.cup_rate is not None:
        figures["CuP"] = f"{side.cup_rate:g}%"
    return figures | {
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
