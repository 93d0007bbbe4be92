"""`webassay generate`, which writes a file of new shop tasks."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from webassay.errors import InputError
from webassay.text import counted

_SUITE = "shop"


def generate(
    count: Annotated[int, typer.Option(min=1, max=20_000, help="How many tasks to write.")] = 20,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same tasks.")] = 0,
    catalogue: Annotated[
        Path | None,
        typer.Option("--catalogue", "--catalog", help="Your own products, as CSV or JSON."),
    ] = None,
    kinds: Annotated[
        list[str] | None,
        typer.Option(help="Only these kinds (a comma list), such as add,compare,questions."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .yaml or .json file. Default: standard output."),
    ] = None,
) -> None:
    """Write a file of shop tasks, each with its checks and a solution."""
    from green_service.cli import display
    from green_service.tasks.suite import suite_named

    if output and output.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError("--output must end with .yaml or .json.")
    if output and catalogue and output.resolve() == catalogue.resolve():
        raise InputError("--output would overwrite the catalogue. Name another file.")
    names = [name for listed in kinds or [] for name in listed.replace(",", " ").split()]
    document, unfit = suite_named(_SUITE).generate(count, seed, names, catalogue)
    if unfit:
        display.warn(f"these products allow no task of: {', '.join(unfit)}.")
    content = _text(document, as_json=bool(output and output.suffix.lower() == ".json")).encode()
    if not output:
        sys.stdout.buffer.write(content)
        return
    try:
        output.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from None
    display.note(f"Wrote {counted(count, 'task')}. Try them with: webassay run {output}")


def _text(document: dict[str, Any], as_json: bool) -> str:
    import yaml

    if as_json:
        return json.dumps(document, indent=1, ensure_ascii=False) + "\n"
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(document, Dumper=dumper, sort_keys=False, allow_unicode=True, width=200)
