"""Downloads a release's archive, and keeps only its applications, tasks and verifiers."""

import gzip
import shutil
import tarfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from green_service.suites.webarena_infinity.applications import (
    MAX_APPLICATION_BYTES,
    WrongCheckout,
    is_needed,
    read_application,
)
from green_service.suites.webarena_infinity.release import Release
from green_service.tasks.downloads import downloading, mirrored
from webassay.errors import InputError

HOST = "https://github.com"
_MAX_ARCHIVE_BYTES = 500_000_000
_MAX_UNPACKED_BYTES = 1_000_000_000


def download(release: Release, folder: Path, cure: str, environ: Mapping[str, str]) -> None:
    """Makes the folder a checkout of the release, or leaves it as it is and raises InputError.

    The files are checked, and not the archive, whose bytes GitHub does not promise to keep the
    same. The caller must keep other processes from downloading into the same folder.
    """
    url = f"{mirrored(HOST, environ)}/{release.repository}/archive/{release.commit}.tar.gz"
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)  # A download that was killed leaves one.
    try:
        with TemporaryFile(dir=folder.parent) as archive:
            _fetch(url, archive, cure, environ)
            archive.seek(0)
            _unpack(archive, release, draft)
        for name in release.applications:
            read_application(draft, name, release)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    except WrongCheckout as problem:
        raise InputError(
            f"The download is not the published WebArena-Infinity: {problem}. {cure}"
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _fetch(url: str, archive: IO[bytes], cure: str, environ: Mapping[str, str]) -> None:
    """Writes the archive to a file, with a progress bar on standard error."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

    console = Console(stderr=True)
    console.print("Downloading WebArena-Infinity. This is needed only once.", highlight=False)
    bar = Progress(BarColumn(), DownloadColumn(), TransferSpeedColumn(), console=console)
    with downloading(url, "WebArena-Infinity", cure, environ) as response, bar:
        length = response.headers.get("content-length", "")
        row = bar.add_task("", total=int(length) if length.isdecimal() else None)
        for chunk in response.iter_bytes():
            archive.write(chunk)
            bar.advance(row, len(chunk))
            if archive.tell() > _MAX_ARCHIVE_BYTES:
                raise WrongCheckout(f"it is over {_MAX_ARCHIVE_BYTES:,} bytes long")


def _unpack(archive: IO[bytes], release: Release, into: Path) -> None:
    """Writes out the needed files. `is_needed` admits no path that could leave the folder."""
    try:
        with tarfile.open(fileobj=archive, mode="r:gz") as members:
            for member in members:
                if member.offset_data + member.size > _MAX_UNPACKED_BYTES:
                    raise WrongCheckout(f"it unpacks to over {_MAX_UNPACKED_BYTES:,} bytes")
                match member.name.split("/", 3):
                    case [_, "apps", name, path] if name in release.applications:
                        if is_needed(path) and member.isfile():
                            _write(members, member, into / "apps" / name / path)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError):
        raise WrongCheckout("it is not a whole .tar.gz archive") from None


def _write(members: tarfile.TarFile, member: tarfile.TarInfo, file: Path) -> None:
    content = members.extractfile(member)
    assert content
    file.parent.mkdir(parents=True, exist_ok=True)
    # A file that is cut short here fails the check of its application.
    file.write_bytes(content.read(MAX_APPLICATION_BYTES + 1))
