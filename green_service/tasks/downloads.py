"""Downloads for suites, and a base for those whose task file is fetched on first use and kept."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from green_service.cache import cache_folder
from green_service.records.task import Task
from green_service.tasks.suite import Suite
from webassay.errors import InputError
from webassay.proxies import Proxies

if TYPE_CHECKING:
    import httpx

_HOST = "https://raw.githubusercontent.com"
_MAX_BYTES = 20_000_000
_SECONDS = 30


class DownloadedSuite(Suite):
    """A suite whose tasks are those of one file on GitHub."""

    is_listed = False
    path: ClassVar[str]
    """The file's repository, its commit and its place there."""
    sha256: ClassVar[str]
    copy_variable: ClassVar[str]
    """The variable that may name a local copy, to use in place of the download."""

    def tasks(self, environ: Mapping[str, str]) -> list[Task]:
        from green_service.tasks.formats import load_tasks

        copy = environ.get(self.copy_variable, "").strip()
        loaded = load_tasks(Path(copy) if copy else self._fetch(environ), environ)
        return [task.model_copy(update={"name": f"{self.name}.{task.name}"}) for task in loaded]

    def _fetch(self, environ: Mapping[str, str]) -> Path:
        file = cache_folder(environ) / self.sha256[:16] / self.path.rpartition("/")[2]
        host = mirrored(_HOST, environ)
        cure = f"Fetch {_HOST}/{self.path} yourself, and set {self.copy_variable} to the file."
        try:
            if file.exists() and hashlib.sha256(file.read_bytes()).hexdigest() == self.sha256:
                return file
            content = _get(f"{host}/{self.path}", cure, environ)
            if hashlib.sha256(content).hexdigest() != self.sha256:
                raise InputError(f"The download of {file.name} is not the published file. {cure}")
            file.parent.mkdir(parents=True, exist_ok=True)
            # Written beside it first, so that another process never reads half a file.
            draft = file.with_suffix(f".{os.getpid()}")
            draft.write_bytes(content)
            draft.replace(file)
        except OSError as error:
            raise InputError(f"Cannot keep {file}: {error.strerror}. {cure}") from None
        return file


def mirrored(host: str, environ: Mapping[str, str]) -> str:
    """Returns the host to download from: the user's mirror, or else this one."""
    return environ.get("WEBASSAY_DOWNLOAD_MIRROR", "").rstrip("/") or host


@contextmanager
def downloading(
    url: str, what: str, cure: str, environ: Mapping[str, str]
) -> Iterator["httpx.Response"]:
    """Yields a successful response, whose body is yet to be read. Any failure is an InputError."""
    import httpx

    try:
        with httpx.stream(
            "GET",
            url,
            timeout=_SECONDS,
            follow_redirects=True,
            proxy=Proxies.from_environment(environ).for_url(url),
            verify=httpx.create_ssl_context(),
            trust_env=False,
        ) as response:
            if not response.is_success:
                raise InputError(f"Cannot download {what} (HTTP {response.status_code}). {cure}")
            yield response
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"Cannot download {what} ({type(error).__name__}). {cure}") from None


def _get(url: str, cure: str, environ: Mapping[str, str]) -> bytes:
    content = bytearray()
    with downloading(url, "the task file", cure, environ) as response:
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > _MAX_BYTES:
                break
    return bytes(content)
