"""Tries both Dockerfiles without a Docker engine: `make check-images`, as root on Linux.

Each file's own instructions are carried out in a copy of a debootstrap root, which stands in for
the base image. The entry commands then run there as a container would run them, and green scores
white. The roots share this machine's network, so both servers listen on loopback only.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

import httpx
import psutil

REPOSITORY = Path(__file__).resolve().parents[1]
CACHE = REPOSITORY / ".cache/images"
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_BUILD_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "PIP_INDEX_URL", "PIP_DEFAULT_TIMEOUT")
_HOST_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
# The mounts are private to a new namespace, so they end with it.
_ENTER = """
set -e
root=$1; shift
mount -t proc proc "$root/proc"
mount -t tmpfs -o size=1m,mode=1777 shm "$root/dev/shm"
exec chroot "$root" "$@"
"""


def instructions(dockerfile: Path) -> list[tuple[str, str]]:
    """Each instruction's keyword and the rest of it, with continued lines joined."""
    lines = [line for line in dockerfile.read_text().splitlines() if not line.startswith("#")]
    joined = "\n".join(lines).replace("\\\n", "").splitlines()
    return [(word, rest) for word, _, rest in (line.partition(" ") for line in joined if line)]


@dataclass
class Image:
    root: Path
    environment: dict[str, str] = field(default_factory=lambda: {"PATH": _PATH})
    folder: str = "/"
    user: str = "0"
    entry: list[str] = field(default_factory=list)
    health: str = ""

    def command(self, words: Sequence[str], more: Mapping[str, str] = {}) -> list[str]:
        """What runs `words` as process 1 in the root. Only root keeps any capability."""
        unprivileged = [
            *("setpriv", "--reuid", self.user, "--regid", self.user, "--clear-groups"),
            *("--bounding-set=-all", "--inh-caps=-all", "--no-new-privs"),
        ]
        return [
            *("unshare", "--mount", "--pid", "--ipc", "--kill-child"),
            *("sh", "-c", _ENTER, "sh", str(self.root)),
            *(unprivileged if self.user != "0" else []),
            *("env", "--ignore-environment", "--chdir", self.folder),
            *(f"{name}={value}" for name, value in {**self.environment, **more}.items()),
            *words,
        ]

    def path(self, inside: str) -> Path:
        return self.root / Path(self.folder, inside).relative_to("/")


def base_root(image_name: str) -> Path:
    suite = image_name.removeprefix("debian:").partition("-")[0]
    root = CACHE / suite
    if not root.exists():
        unfinished = root.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        subprocess.run(["debootstrap", "--variant=minbase", suite, unfinished], check=True)
        unfinished.rename(root)
    # Debian's image also lists the security archive, where the current Chromium is.
    sources = root / "etc/apt/sources.list"
    mirror = sources.read_text().split()[1]
    sources.write_text(f"deb {mirror} {suite} main\ndeb {mirror}-security {suite}-security main\n")
    return root


def build(name: str) -> Image:
    image = Image(CACHE / name)
    shutil.rmtree(image.root, ignore_errors=True)
    for word, rest in instructions(REPOSITORY / f"Dockerfile.{name}"):
        print(f"[{name}] {word} {' '.join(rest.split())}", flush=True)
        match word:
            case "FROM":
                subprocess.run(["cp", "--archive", base_root(rest), image.root], check=True)
            case "RUN":
                _run(image, rest)
            case "COPY":
                *sources, target = rest.split()
                if target.endswith("/"):
                    image.path(target).mkdir(parents=True, exist_ok=True)
                for source in sources:
                    _copy(REPOSITORY / source, image.path(target))
            case "ENV":
                for pair in shlex.split(Template(rest).substitute(image.environment)):
                    variable, _, value = pair.partition("=")
                    image.environment[variable] = value
            case "WORKDIR":
                image.folder = rest
                image.path(".").mkdir(parents=True, exist_ok=True)
            case "USER":
                image.user = rest
            case "HEALTHCHECK":
                image.health = rest.partition("CMD ")[2]
            case "ENTRYPOINT":
                image.entry = json.loads(rest)
            case "EXPOSE" | "ARG":  # Each argument is left empty, as it is by default.
                pass
            case _:
                sys.exit(f"This check cannot carry out {word}. Teach it in {__file__}.")
    return image


def _run(image: Image, script: str) -> None:
    """The step downloads as this machine does: with its resolver, proxy and certificates."""
    shutil.copy("/etc/resolv.conf", image.path("/etc/resolv.conf"))
    certificates = Path(shutil.copy(_HOST_CERTIFICATES, image.path("/tmp/host.crt")))
    settings = {name: os.environ[name] for name in _BUILD_VARIABLES if name in os.environ}
    settings["PIP_CERT"] = "/tmp/host.crt"
    subprocess.run(image.command(["sh", "-c", script], settings), check=True)
    certificates.unlink()


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__", ".env"))
    else:
        shutil.copy(source, target)


@contextmanager
def running(image: Image, port: int) -> Iterator[psutil.Process]:
    """Yields the container's process 1 once it is healthy, and stops it as Docker does."""
    socket.create_server(("127.0.0.1", port)).close()  # or another server could pass the check
    entry = [*image.entry, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(image.command(entry)) as container:
        try:
            started = time.monotonic()
            while not _listens(psutil.Process(container.pid)):
                expect(container.poll() is None and time.monotonic() < started + 120, "no start")
                time.sleep(0.2)
            subprocess.run(image.command(["sh", "-c", image.health]), check=True)
            print(f"\n[{image.root.name}] healthy after {time.monotonic() - started:.1f} s")
            [init] = psutil.Process(container.pid).children()
            yield init
            init.terminate()
            expect(container.wait(10) == 0, "SIGTERM did not end it cleanly")
        finally:
            # Process 1 has changed its user, so it would outlive `unshare`.
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(container.pid).children():
                    child.kill()
            container.kill()


def _listens(container: psutil.Process) -> bool:
    try:
        return any(member.net_connections() for member in container.children(recursive=True))
    except psutil.NoSuchProcess:
        return False


def expect(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"The image check failed: {problem}.")


def assess(green: Image, white: Image) -> None:
    expect(not list(white.path("/usr/bin").glob("chromium*")), "white has a browser")
    packages = white.path("/opt/webassay/lib")
    expect(not list(packages.glob("*/site-packages/playwright")), "white has Playwright")
    sdks = "import white_service.model.setup, webassay.models.anthropic, webassay.models.gemini"
    subprocess.run(white.command(["python", "-c", sdks]), check=True)
    with ExitStack() as stack:
        stack.enter_context(running(white, 8001))
        init = stack.enter_context(running(green, 8000))
        request = {"participants": {"agent": "http://127.0.0.1:8001"}, "config": {"seeds": 2}}
        body = {"message": {"parts": [{"text": json.dumps(request)}]}}
        stream = httpx.post("http://127.0.0.1:8000/sendMessageStream", json=body, timeout=300)
        events = [line[5:] for line in stream.text.splitlines() if line.startswith("data:")]
        task = json.loads(events[-1])["task"]
        print(task["message"])
        expect(task["status"] == "completed", "the assessment did not complete")
        result = task["artifacts"][0]["data"]
        expect(result["score"] == result["max_score"] == 10, "the baseline did not pass")
        expect(green.path(f"/results/{result['run_id']}/result.json").is_file(), "no result.json")
        for process in [init, *init.children(recursive=True)]:
            status = Path(f"/proc/{process.pid}/status").read_text()
            expect(process.uids().effective != 0, f"{process.name()} runs as root")
            expect(f"CapBnd:\t{0:016}" in status, f"{process.name()} has capabilities")
        # The command that the docs give for `docker compose exec green`.
        run = ["webassay", "run", "miniwob.click-test", "--agent", "http://127.0.0.1:8001"]
        subprocess.run(green.command(run), check=True)


def main() -> None:
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        sys.exit("This check needs root and debootstrap.")
    CACHE.mkdir(parents=True, exist_ok=True)
    images = [build("green"), build("white")]
    assess(*images)
    for image in images:
        subprocess.run(["du", "--summarize", "--human-readable", image.root], check=True)
        shutil.rmtree(image.root)
    print("Both images work.")


if __name__ == "__main__":
    main()
