"""Finds the benchmark's files: in the checkout that the user names, or else in the download."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from green_service.cache import cache_folder
from green_service.suites.webarena_infinity.applications import (
    Application,
    WrongCheckout,
    read_application,
    read_checkout,
)
from green_service.suites.webarena_infinity.download import HOST, download
from green_service.suites.webarena_infinity.release import RELEASE, Release
from webassay.errors import InputError

CHECKOUT_VARIABLE = "WEBASSAY_WEBARENA_INFINITY"


class Source:
    """Gives the applications, each checked against the release every time that it is read."""

    def __init__(self, environ: Mapping[str, str], release: Release = RELEASE) -> None:
        self._environ = environ
        self._release = release
        self._checkout = environ.get(CHECKOUT_VARIABLE, "").strip()
        self.cache = cache_folder(environ).absolute() / "webarena-infinity"
        self._downloaded = self.cache / release.commit

    def applications(self) -> list[Application]:
        """Returns every application. With no checkout, this downloads them if it has to."""
        if not self._checkout:
            return self._from_the_download()
        try:
            return read_checkout(Path(self._checkout).expanduser(), self._release)
        except WrongCheckout as problem:
            raise self._wrong_checkout(problem) from None

    def application(self, name: str) -> Application:
        """Returns one application, and downloads nothing. Raises InputError if it is not here."""
        if self._checkout:
            try:
                return read_application(Path(self._checkout).expanduser(), name, self._release)
            except WrongCheckout as problem:
                raise self._wrong_checkout(problem) from None
        if name in self._release.applications:
            with suppress(WrongCheckout):
                return read_application(self._downloaded, name, self._release)
        raise InputError(
            f"The application {name} is not on this machine. Set {CHECKOUT_VARIABLE} to a "
            "checkout, or download the benchmark with: webassay tasks webarena-infinity"
        )

    def _from_the_download(self) -> list[Application]:
        release = self._release
        with suppress(WrongCheckout):
            return self._read_downloaded()
        cure = (
            f"Try again, or clone {HOST}/{release.repository}, check out {release.commit}, and "
            f"set {CHECKOUT_VARIABLE} to that folder."
        )
        try:
            self.cache.mkdir(parents=True, exist_ok=True)
            with FileLock(self.cache / "download.lock"):
                with suppress(WrongCheckout):  # Another command may have fetched it meanwhile.
                    return self._read_downloaded()
                download(release, self._downloaded, cure, self._environ)
        except OSError as error:
            raise unwritable(self.cache, error) from None
        return self._read_downloaded()

    def _read_downloaded(self) -> list[Application]:
        names = sorted(self._release.applications)
        return [read_application(self._downloaded, name, self._release) for name in names]

    def _wrong_checkout(self, problem: WrongCheckout) -> InputError:
        return InputError(
            f"{CHECKOUT_VARIABLE} names {self._checkout}, but {problem}. Name the top folder of an "
            f"unchanged checkout of {self._release.repository} at {self._release.commit}, or unset "
            "the variable to download one."
        )


def unwritable(cache: Path, error: OSError) -> InputError:
    """Returns the error for a cache folder that cannot be written."""
    return InputError(
        f"Cannot write to {cache}: {error.strerror}. Make room there, or set XDG_CACHE_HOME to "
        "another folder."
    )
