"""Suites whose task file is fetched on first use, checked by its hash, and kept."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from green_service.records.task import Task
from webassay.errors import InputError
from webassay.proxies import Proxies

_HOST = "https://raw.githubusercontent.com"
_MAX_BYTES = 20_000_000
_SECONDS = 30


@dataclass(frozen=True)
class Download:
    path: str
    """Its repository, its commit and its place there."""
    sha256: str
    variable: str
    """Names a copy to use instead."""


DOWNLOADS = {
    "odysseys": Download(
        "ljang0/Odysseys/a30d1bb54c5c9c3268269f57289abe93cbf673ba/data/odysseys.json",
        "0bb7081d740eb6237b72e7e33524cc9489e769c5e236ec54879a8eb06ebc48e0",
        "WEBASSAY_ODYSSEYS_FILE",
    ),
    "st-webagentbench": Download(
        "segev-shlomov/ST-WebAgentBench/67f56dd7df9eca1646c9e49407b087e950aa1e77"
        "/stwebagentbench/test.raw.json",
        "31817831f963425bdc4d582936f2b9c0b9714fc986be7b4df67e50f2921e9a34",
        "WEBASSAY_ST_FILE",
    ),
}


def tasks(suite: str, environ: Mapping[str, str]) -> list[Task]:
    from green_service.tasks.formats import load_tasks

    download = DOWNLOADS[suite]
    own = environ.get(download.variable, "").strip()
    loaded = load_tasks(Path(own) if own else fetched(download, environ))
    return [task.model_copy(update={"name": f"{suite}.{task.name}"}) for task in loaded]


def cache_folder(environ: Mapping[str, str]) -> Path:
    home = environ.get("XDG_CACHE_HOME") or Path(environ.get("HOME", "/"), ".cache")
    return Path(home, "webassay")


def fetched(download: Download, environ: Mapping[str, str]) -> Path:
    file = cache_folder(environ) / download.sha256[:16] / download.path.rpartition("/")[2]
    url = f"{environ.get('WEBASSAY_DOWNLOAD_MIRROR', '').rstrip('/') or _HOST}/{download.path}"
    cure = f"Fetch {_HOST}/{download.path} yourself, and set {download.variable} to the file."
    try:
        if not (file.exists() and hashlib.sha256(file.read_bytes()).hexdigest() == download.sha256):
            content = _get(url, cure, environ)
            if hashlib.sha256(content).hexdigest() != download.sha256:
                raise InputError(f"The download of {file.name} is not the published file. {cure}")
            file.parent.mkdir(parents=True, exist_ok=True)
            (draft := file.with_suffix(f".{os.getpid()}")).write_bytes(content)
            draft.replace(file)
    except OSError as error:
        raise InputError(f"Cannot keep {file}: {error.strerror}. {cure}") from None
    return file


def _get(url: str, cure: str, environ: Mapping[str, str]) -> bytes:
    import httpx

    content = bytearray()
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
            for chunk in response.raise_for_status().iter_bytes():
                content += chunk
                if len(content) > _MAX_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(
            f"Cannot download the task file ({type(error).__name__}). {cure}"
        ) from None
    return bytes(content)
