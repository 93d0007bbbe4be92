"""A run in other tools' formats. A new format is one module and a line in the table."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from green_service.reports.exports import atif, junit, mind2web, table
from green_service.reports.exports.places import check_output, write_file
from green_service.reports.exports.reading import Reading
from green_service.store.folder import RunFolder
from webassay.errors import InputError, did_you_mean
from webassay.text import clip


@dataclass(frozen=True)
class Format:
    default_name: str
    """Inside the run's `exports` folder."""
    write: Callable[[Reading, Path], None]
    is_folder: bool = False


def _one_file(name: str, render: Callable[[Reading], bytes]) -> Format:
    return Format(name, lambda run, output: write_file(output, render(run)))


def _gallery(run: Reading, output: Path) -> None:
    from green_service.reports.writing import write_gallery

    for play in run.plays():
        for step in play.steps:
            run.screenshot(play, step)  # to name the missing ones
    output.parent.mkdir(parents=True, exist_ok=True)
    write_gallery(run.folder, output)


FORMATS = {
    "atif": Format("atif", atif.write, is_folder=True),
    "online-mind2web": Format("online-mind2web", mind2web.write, is_folder=True),
    "csv": _one_file("episodes.csv", table.render),
    "junit": _one_file("junit.xml", junit.render),
    "gallery": Format("gallery.html", _gallery),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(
            f"No format is named {clip(name, 80)!r}.{did_you_mean(name, FORMATS)} "
            f"The formats: {', '.join(FORMATS)}"
        )
    return FORMATS[name]


def export_run(folder: RunFolder, name: str, output: Path | None = None) -> tuple[Path, list[str]]:
    """Returns where it was written, and a warning for whatever the record lacks."""
    chosen = format_named(name)
    output = output or folder.path / "exports" / chosen.default_name
    check_output(output, is_folder=chosen.is_folder)
    run = Reading(folder)
    try:
        if chosen.is_folder:
            output.mkdir(parents=True, exist_ok=True)
        chosen.write(run, output)
    except OSError as error:
        raise InputError(
            f"Cannot write {output}: {error.strerror or error}. Choose another --output."
        ) from None
    return output, run.warnings
