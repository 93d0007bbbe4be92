"""Exports a run in other tools' formats. A new format is one module and a line in FORMATS."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from green_service.reports.exports import atif, chat, junit, mind2web, table
from green_service.reports.exports.exported_run import ExportedRun, ExportOptions, is_exemplary
from green_service.reports.output import check_output, write_file, writing_to
from green_service.store.folder import RunFolder
from webassay.errors import InputError, did_you_mean
from webassay.text import clip


@dataclass(frozen=True)
class Format:
    """An export format: how to write it, and where by default."""

    default_name: str
    """Inside the run's `exports` folder."""
    write: Callable[[ExportedRun, Path], None]
    is_folder: bool = False
    takes_only: bool = False
    """Whether it can leave out what did not pass. A format that shows a score must not."""
    takes_no_images: bool = False


def _one_file(name: str, render: Callable[[ExportedRun], bytes]) -> Format:
    return Format(name, lambda run, output: write_file(output, render(run)))


def _gallery(run: ExportedRun, output: Path) -> None:
    # Imported here, so that the other formats need not load the templates' engine.
    from green_service.reports.writing import write_gallery

    for episode in run.episodes():
        for step in episode.steps:
            run.blob(episode, step.screenshot)  # This notes the missing ones.
    output.parent.mkdir(parents=True, exist_ok=True)
    write_gallery(run.folder, output)


FORMATS = {
    "atif": Format("atif", atif.write, is_folder=True, takes_only=True, takes_no_images=True),
    "chat": Format("chat.jsonl", chat.write, takes_only=True, takes_no_images=True),
    "online-mind2web": Format("online-mind2web", mind2web.write, is_folder=True),
    "csv": _one_file("episodes.csv", table.render),
    "junit": _one_file("junit.xml", junit.render),
    "gallery": Format("gallery.html", _gallery),
}


def format_named(name: str) -> Format:
    """Returns the format with this name. Raises InputError."""
    if name not in FORMATS:
        raise InputError(
            f"No format is named {clip(name, 80)!r}.{did_you_mean(name, FORMATS)} "
            f"The formats: {', '.join(FORMATS)}"
        )
    return FORMATS[name]


def export_run(
    folder: RunFolder, name: str, output: Path | None = None, options: ExportOptions | None = None
) -> tuple[Path, list[str]]:
    """Exports a run. Returns where it was written, and a warning for whatever the record lacks."""
    chosen = format_named(name)
    options = options or ExportOptions()
    if options.only_passed and not chosen.takes_only:
        raise InputError(f"--only is for atif and chat. A {name} export has every episode.")
    if not options.images and not chosen.takes_no_images:
        raise InputError(f"--no-images is for atif and chat, and has no effect on {name}.")
    output = output or folder.path / "exports" / chosen.default_name
    check_output(output, is_folder=chosen.is_folder)
    run = ExportedRun(folder, options)
    if options.only_passed and not any(map(is_exemplary, run.result.episodes)):
        raise InputError(
            "No episode passed strictly and within its policies, so there is nothing to export."
        )
    with writing_to(output):
        if chosen.is_folder:
            output.mkdir(parents=True, exist_ok=True)
        chosen.write(run, output)
    return output, run.warnings
