"""`webassay export`, which writes a run in another tool's format."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from green_service.cli import options as opt
from webassay.errors import InputError


def export(
    run: opt.Run,
    name: Annotated[
        str,
        typer.Option(
            "--format", metavar="FORMAT", help="atif, chat, online-mind2web, csv, junit or gallery."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="A file, a folder, or - for standard output. Default: exports/ in the run's folder.",
        ),
    ] = None,
    only: Annotated[
        Literal["passed"] | None,
        typer.Option(help="Keep only the episodes that passed strictly, and within the policies."),
    ] = None,
    images: Annotated[bool, typer.Option(help="Include the pictures, in atif and chat.")] = True,
    out: opt.Out = Path("results"),
) -> None:
    """Write a run in another tool's format."""
    from tempfile import TemporaryDirectory

    from green_service.cli import display
    from green_service.reports.exports import export_run, format_named
    from green_service.reports.exports.exported_run import ExportOptions
    from green_service.store.folder import RunFolder

    chosen, folder = format_named(name), RunFolder.find(run, out)
    options = ExportOptions(only_passed=only == "passed", images=images)
    if output != Path("-"):
        path, warnings = export_run(folder, name, output, options)
        display.say(f"The export is in {path}")
    elif chosen.is_folder:
        raise InputError(f"{name} is a folder, so it cannot go to standard output. Name a folder.")
    else:
        try:
            with TemporaryDirectory() as scratch:
                path, warnings = export_run(
                    folder, name, Path(scratch, chosen.default_name), options
                )
                # Not through sys.stdout, which would try a failed write again as Python exits.
                with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
                    stdout.write(path.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot write the export: {error.strerror or error}.") from None
    for warning in warnings:
        display.warn(warning)
