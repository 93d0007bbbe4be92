"""Where output may be written, and how."""

import os
from pathlib import Path

from green_service.reports.exports.reading import ExportedEpisode, Reading
from green_service.store.files import write_atomically
from webassay.errors import InputError

_RECORDS = {
    "plan.json",
    "status.json",
    "result.json",
    "progress.json",
    "judging.json",
    ".lock",
    "episodes",
    "blobs",
}


def check_output(output: Path, *, is_folder: bool = False) -> None:
    """Raises InputError unless writing there leaves every run's records as they are."""
    target = Path(os.path.realpath(output))
    try:
        for path in (target, *target.parents):
            if path.name.lower() in _RECORDS and (path.parent / "plan.json").is_file():
                raise InputError(
                    f"{output} is part of the record of the run in {path.parent}. "
                    "Choose another --output."
                )
        if is_folder and (target / "plan.json").is_file():
            raise InputError(f"{output} is a run's own folder. Choose another --output.")
        if target.exists() and target.is_dir() != is_folder:
            found, needed = ("file", "folder") if is_folder else ("folder", "file")
            raise InputError(f"{output} is a {found}, and --output must name a {needed}.")
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from None


def write_file(output: Path, content: bytes) -> None:
    if output.exists() and not output.is_file():  # a pipe or a device, which must stay one
        output.write_bytes(content)
    else:
        write_atomically(output.resolve(), content)


def episode_folder(output: Path, play: ExportedEpisode) -> Path:
    """A task may be named after a run that lies in the same place."""
    check_output(output / play.name, is_folder=True)
    return output / play.name


def write_screenshots(run: Reading, play: ExportedEpisode, folder: Path) -> dict[int, str]:
    """Returns the file's name for each step that has one."""
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob("step-*.png"):  # An earlier export's attempt may have been longer.
        earlier.unlink()
    names = {}
    for step in play.steps:
        if image := run.screenshot(play, step):
            names[step.index] = f"step-{step.index:04d}.png"
            (folder / names[step.index]).write_bytes(image)
    return names
