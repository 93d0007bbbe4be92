"""Runs one Gitea process, in a temporary folder that holds all of its data."""

import os
import pwd
import secrets
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from string import Template

import httpx

from green_service.records.worker_messages import EnvironmentFault
from green_service.sites import site_url
from green_service.suites.gitea.site.program import search_path

SETTINGS = Path(__file__).with_name("app.ini")
USER_HEADER = "x-webauth-user"
"""Names the signed-in user. Gitea trusts it, so it listens only on a socket in a private folder."""

_START_SECONDS = 90
# Runs a command, and kills its process group when stdin closes. A worker that is killed cannot
# stop Gitea itself, but its end of the pipe closes.
_UNTIL_STDIN_CLOSES = ["sh", "-c", 'exec 3<&0; (read _ <&3; kill -9 0) & exec "$@"', "sh"]


class GiteaProcess:
    """A private Gitea, which listens on a Unix socket. `close` ends it and deletes its data."""

    def __init__(self, program: Path, seed: Path | None) -> None:
        """Prepares a copy of the seed. With no seed, Gitea is empty and its API is open."""
        self.folder = Path(tempfile.mkdtemp(prefix="gitea-"))
        self.data = self.folder / "data"
        self.database = self.data / "gitea.db"
        self.socket = str(self.folder / "socket")
        self._log = self.folder / "log.txt"
        self._program = program
        self._process: subprocess.Popen[bytes] | None = None
        # Gitea refuses to run as root.
        self._account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        try:
            self._prepare_folder(seed)
        except BaseException:
            self.close()
            raise

    def run(self, *arguments: str) -> None:
        """Runs one of Gitea's commands, such as `migrate`, to its end."""
        with self._spawn(*arguments) as process:
            if process.wait():
                raise self._failure(f"'gitea {arguments[0]}' failed")

    def start(self) -> None:
        """Starts Gitea's server, and waits until it answers."""
        process = self._process = self._spawn("web")
        deadline = time.monotonic() + _START_SECONDS
        with self.client() as http:
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):  # Gitea is not listening yet.
                    if http.get("/api/healthz").is_success:
                        return
                time.sleep(0.03)
        raise self._failure("Gitea did not start")

    def client(self) -> httpx.Client:
        """Returns an HTTP client that reaches this Gitea through its socket."""
        transport = httpx.HTTPTransport(uds=self.socket, verify=False)  # plain HTTP loads no CAs
        return httpx.Client(transport=transport, base_url=site_url("gitea"), timeout=_START_SECONDS)

    def stop(self) -> None:
        """Kills the server and its git processes, and keeps the data."""
        process, self._process = self._process, None
        if process:
            # The group may have ended already, which macOS reports as a PermissionError.
            with process, suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _prepare_folder(self, seed: Path | None) -> None:
        if seed:
            shutil.copytree(seed, self.data)
        settings = Template(SETTINGS.read_text()).substitute(
            folder=self.folder, seeding=str(not seed).lower(), token=secrets.token_hex(32)
        )
        (self.folder / "app.ini").write_text(settings)
        if self._account:
            self._give_folder_to(self._account)

    def _give_folder_to(self, account: pwd.struct_passwd) -> None:
        """Lets the account that Gitea runs as use the folder and the program."""
        for path in [self.folder, *self.folder.rglob("*")]:
            os.chown(path, account.pw_uid, account.pw_gid)
        # A worker's TMPDIR is closed to others. This lets them pass through it, but not list it.
        above = self.folder.parent
        if above.name.startswith("webassay"):
            above.chmod(above.stat().st_mode | stat.S_IXOTH)
        if not _others_can_reach(self.folder):
            raise EnvironmentFault(f"Gitea runs as nobody, who cannot enter {above}. Set TMPDIR.")
        if not _others_can_reach(self._program):
            original = self._program
            self._program = self.folder / "gitea"
            try:
                self._program.hardlink_to(original)
            except OSError:
                shutil.copy(original, self._program)

    def _spawn(self, *arguments: str) -> subprocess.Popen[bytes]:
        account = self._account
        folder = str(self.folder)
        with self._log.open("ab") as log:
            return subprocess.Popen(
                [*_UNTIL_STDIN_CLOSES, self._program, "--config", f"{folder}/app.ini", *arguments],
                cwd=folder,
                env={
                    "PATH": search_path(),
                    "HOME": folder,
                    "TMPDIR": folder,
                    "GITEA_WORK_DIR": folder,
                    "TZ": "UTC",
                },
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                user=account.pw_uid if account else None,
                group=account.pw_gid if account else None,
                extra_groups=[] if account else None,
                process_group=0,  # so that its git processes end with it
            )

    def _failure(self, what: str) -> EnvironmentFault:
        """Returns an error that quotes the end of Gitea's log."""
        return EnvironmentFault(f"{what}: {self._log.read_text(errors='replace')[-500:].strip()}")


def _others_can_reach(path: Path) -> bool:
    return all(parent.stat().st_mode & stat.S_IXOTH for parent in path.parents)
