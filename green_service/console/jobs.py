"""The queue. A job is one `webassay` command, and the queue is on disk before any page shows it."""

import logging
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, Self
from uuid import uuid4

import psutil
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from green_service.console.keys import KEYS, TypedKeys, job_environment, shown, typed_for
from green_service.records.judgement import JudgingStatus
from green_service.records.plan import INTERRUPTED
from green_service.store.files import read_record, write_atomically
from green_service.store.folder import current_status
from webassay.errors import InputError
from webassay.locks import is_locked

MAX_JOBS = 1000
_TICK_SECONDS = 0.2
_STOP_SECONDS = 20


class Job(BaseModel):
    id: str = Field(default_factory=lambda: uuid4().hex[:12])
    title: str
    run_id: str
    arguments: list[str]
    form: list[tuple[str, str]] = []
    """What was typed for a new run, less its secrets, so that it can be corrected."""
    secrets: list[str] = []
    """The variables that were typed for it. Their values are kept in memory only."""
    addresses: dict[str, str] = {}
    """Where the key of each variable goes. A typed key is used for no other address."""
    state: Literal["queued", "running", "stopping", "failed"] = "queued"
    process: tuple[int, float] | None = None
    """Its id and its start time, which together name it after a restart too."""
    problem: str = ""

    @property
    def command(self) -> str:
        return shlex.join(["webassay", *self.arguments])

    @property
    def is_judging(self) -> bool:
        return self.arguments[0] == "judge"


class _Stored(BaseModel):
    paused: bool = False
    jobs: list[Job] = []


class JobQueue:
    def __init__(self, out: Path, parallel: int, environ: Mapping[str, str]) -> None:
        self.home = out / ".console"
        self.environ = environ
        self._out, self._parallel = out, parallel
        self._owner = FileLock(self.home / "lock")
        self._turn = threading.RLock()
        self._closing = threading.Event()
        self._ticker = threading.Thread(target=self._keep_going, daemon=True)
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._secrets: dict[str, TypedKeys] = {}
        self._stored = _Stored()

    def __enter__(self) -> Self:
        try:
            self.home.mkdir(parents=True, exist_ok=True)
            self._owner.acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another console serves {self._out}. Use that one.") from None
        except OSError as error:
            raise InputError(
                f"Cannot write to {self._out}: {error.strerror}. Choose another --out."
            ) from None
        file = self.home / "queue.json"
        if not (stored := read_record(file, _Stored)) and file.exists():
            raise InputError(f"{file} cannot be read. Mend it, or remove it to empty the queue.")
        self._stored = stored or self._stored
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        """What is playing stops in good order, and goes on when the console next starts."""
        self._closing.set()
        self._ticker.join()
        processes = [process for job in self.jobs if (process := _process_of(job))]
        for process in processes:
            with suppress(psutil.Error):
                process.terminate()
        for process in psutil.wait_procs(processes, _STOP_SECONDS)[1]:
            process.kill()
        self._owner.release()

    @property
    def jobs(self) -> list[Job]:
        return list(self._stored.jobs)

    @property
    def paused(self) -> bool:
        return self._stored.paused

    def due_for(self, run_id: str) -> list[Job]:
        return [job for job in self.jobs if job.run_id == run_id and job.state != "failed"]

    def has_key(self, run_id: str, variable: str, address: str) -> bool:
        """Whether a key was typed for this run and address since the console started."""
        with self._turn:
            return bool(typed_for(self._secrets.get(run_id, {}), variable, address))

    def add(self, job: Job, secrets: Mapping[str, str], replaces: str = "") -> None:
        """It takes the place of the job that it `replaces`, and of its run's failed tries."""
        with self._changing() as stored:
            if len(stored.jobs) >= MAX_JOBS:
                raise InputError(f"The queue holds {MAX_JOBS} jobs, its limit. Remove some.")
            if any(due.arguments == job.arguments for due in self.due_for(job.run_id)):
                raise InputError("That is in the queue already.")
            edited = next((other for other in stored.jobs if other.id == replaces), None)
            if edited and edited.process:
                raise InputError("The job that you edited has started. Stop it in the queue first.")
            job.secrets = sorted(secrets)
            job.addresses = {name: shown(address) for name, address in job.addresses.items()}
            typed = self._secrets.setdefault(job.run_id, {})
            for variable, key in secrets.items():
                typed[variable, job.addresses[variable]] = key
            stored.jobs.insert(stored.jobs.index(edited) if edited else len(stored.jobs), job)
            for other in self.jobs:
                is_retried = (other.run_id, other.is_judging) == (job.run_id, job.is_judging)
                if other is edited or (is_retried and other.state == "failed"):
                    self._forget(other)

    def pause(self, paused: bool) -> None:
        with self._changing() as stored:
            stored.paused = paused

    def move(self, job_id: str, by: int) -> None:
        with self._changing() as stored:
            jobs = stored.jobs
            places = [place for place, job in enumerate(jobs) if job.state == "queued"]
            for here, place in enumerate(places):
                if jobs[place].id == job_id:
                    jobs.insert(places[min(max(here + by, 0), len(places) - 1)], jobs.pop(place))
                    break

    def drop(self, job_id: str) -> None:
        """Stops it, if it has started."""
        with self._changing():
            for job in (job for job in self.jobs if job.id == job_id):
                if process := _process_of(job):
                    job.state = "stopping"
                    with suppress(psutil.Error):
                        process.terminate()
                else:
                    self._forget(job)

    @contextmanager
    def _changing(self) -> Iterator[_Stored]:
        with self._turn:
            before = self._stored.model_dump_json()
            try:
                yield self._stored
            finally:
                if self._stored.model_dump_json() != before:
                    write_atomically(self.home / "queue.json", self._stored, durable=True)

    def _keep_going(self) -> None:
        while not self._closing.wait(_TICK_SECONDS):
            try:
                with self._changing():
                    for job in self.jobs:
                        if job.process and not _process_of(job):
                            self._conclude(job, began=job.process[1])
                    for job in self.jobs:
                        if self._may_start(job):
                            self._start(job)
            except OSError as error:
                logging.getLogger(__name__).error("The queue cannot go on: %s", error)
                self._closing.wait(5)

    def _may_start(self, job: Job) -> bool:
        if job.state != "queued" or self.paused:
            return False
        begun = [other for other in self.jobs if other.process]
        return (
            sum(other.is_judging == job.is_judging for other in begun) < self._parallel
            and self.due_for(job.run_id)[0] is job
            and not is_locked(self._out / job.run_id / ".lock")
        )

    def _start(self, job: Job) -> None:
        typed = self._secrets.get(job.run_id, {})
        environ = job_environment(self.environ, job.arguments, job.addresses, typed)
        if lost := [name for name in job.secrets if not self._can_supply(job, name)]:
            job.state = "failed"
            job.problem = (
                f"Typed secrets are never stored. Type it again, or set {lost[0]} and "
                f"{KEYS[lost[0]].address_variable}."
            )
            return
        named = ["--run-id", job.run_id] if job.arguments[0] == "run" else []
        with self._log(job).open("wb") as log:
            child = self._children[job.id] = subprocess.Popen(
                [sys.executable, "-P", "-m", "green_service", *job.arguments, *named],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=environ,
                start_new_session=True,  # Ctrl+C is for the console, which then stops its jobs
            )
        job.state, job.process = "running", (child.pid, psutil.Process(child.pid).create_time())

    def _can_supply(self, job: Job, variable: str) -> bool:
        """Whether the key that was typed for a job is still in memory, or is in the environment."""
        key = KEYS[variable]
        if not (address := job.addresses.get(variable)):  # An earlier release queued the job.
            return bool(key.value(self.environ))
        if self.has_key(job.run_id, variable, address):
            return True
        return bool(key.value(self.environ)) and key.may_go_to(address, self.environ)

    def _conclude(self, job: Job, began: float) -> None:
        child, job.process = self._children.pop(job.id, None), None
        status = child.wait() if child else None
        if status == 0 or job.state == "stopping":
            self._forget(job)
        elif status == 1 and self._log(job).read_bytes().count(b"\nFinish it with"):
            self._forget(job)  # It stopped resumably, and its run's page says why.
        elif child:
            said = self._log(job).read_text(errors="replace").splitlines()
            job.state = "failed"
            job.problem = "".join(said[-1:])[:2000] if child.returncode > 0 else "It was killed."
        else:
            self._take_up(job, began)

    def _take_up(self, job: Job, began: float) -> None:
        """An earlier console started it. Nothing that it finished is played again."""
        run, job.state = self._out / job.run_id, "queued"
        record = run / ("judging.json" if job.is_judging else "status.json")
        if job.is_judging:
            ended = read_record(record, JudgingStatus)
            if ended and ended.state == "finished" and record.stat().st_mtime > began:
                self._forget(job)
        elif record.exists() and record.stat().st_mtime > began:
            if job.arguments[0] != "resume":  # One that is may carry higher limits.
                job.arguments = ["resume", str(run)]
            if current_status(run).reason not in ("", INTERRUPTED):
                self._forget(job)  # It stopped for its own reason.
        elif job.arguments[0] == "run" and (run / "plan.json").exists():
            job.arguments = ["resume", str(run)]

    def _forget(self, job: Job) -> None:
        self._stored.jobs = [other for other in self.jobs if other is not job]
        self._log(job).unlink(missing_ok=True)

    def _log(self, job: Job) -> Path:
        return self.home / f"{job.id}.log"


def _process_of(job: Job) -> psutil.Process | None:
    if job.process:
        with suppress(psutil.Error):
            process = psutil.Process(job.process[0])
            is_same = abs(process.create_time() - job.process[1]) < 2
            return process if is_same and process.status() != psutil.STATUS_ZOMBIE else None
    return None
