"""The job queue. It runs each job as a `webassay` command, and stores every change at once."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self
from uuid import uuid4

import psutil
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, model_validator

from green_service.console import keys
from green_service.console.job_request import CONSOLE_FOLDER, JobRequest, kept_plans
from green_service.console.migration import request_from_arguments
from green_service.console.wording import in_console_words
from green_service.records.judgement import JudgingStatus
from green_service.records.plan import RunState
from green_service.runs.settings import RESUME_SETTINGS
from green_service.store.files import modified_at, read_record, write_atomically
from green_service.store.folder import current_status
from webassay.errors import InputError
from webassay.locks import is_locked
from webassay.redaction import Redactor
from webassay.text import clip, counted

MAX_JOBS = 1000
_TICK_SECONDS = 0.2
_STOP_SECONDS = 20
_REFUSED = 2
"""The exit status of a command that did no work, and has said why."""
_LAST_LINES = 20
_MAX_PROBLEM = 20_000


class Job(BaseModel):
    """A request in the queue, and how far it has come. A job that ends well is removed."""

    id: str = Field(default_factory=lambda: uuid4().hex[:12])
    title: str
    run_id: str
    request: JobRequest
    form: list[tuple[str, str]] = []
    """What was typed for a new run, less its secrets, so that it can be corrected."""
    secrets: list[str] = []
    """The variables that were typed for it. Their values are kept in memory only."""
    addresses: dict[str, str] = {}
    """Where the key of each variable goes. A typed key is used for no other address."""
    model_api: str | None = None
    """For a stored run, whose API is not among the request's settings."""
    episodes: int = 0
    """How many it was to play or judge when it was queued. 0 if that is not known."""
    notices: list[str] = []
    """What was typed or uploaded for it, and has no effect."""
    state: Literal["queued", "running", "stopping", "stopped", "failed"] = "queued"
    """A job is "stopped" if the user stopped it before it had done any work."""
    process: tuple[int, float] | None = None
    """The process's id and start time, which together identify it after a restart too."""
    problem: str = ""
    """Why it failed."""

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "arguments" in fields:
            return fields | {"request": request_from_arguments(fields["arguments"])}
        return fields

    @property
    def is_judging(self) -> bool:
        return self.request.action == "judge"

    @property
    def is_pending(self) -> bool:
        """Whether it is waiting or running."""
        return self.state not in ("stopped", "failed")


class _StoredQueue(BaseModel):
    paused: bool = False
    jobs: list[Job] = []


class _Child(NamedTuple):
    """A job's process that this console started."""

    process: subprocess.Popen[bytes]
    earlier_result: float
    """When the run's result had last been written, as the process started."""


class JobQueue:
    """The jobs of one results folder. While it is entered, a thread starts them and follows them."""

    def __init__(self, out: Path, parallel: int, environ: Mapping[str, str]) -> None:
        self.home = out / CONSOLE_FOLDER
        self.environ = environ
        self.kept_plans = kept_plans(out)
        self._out = out
        self._parallel = parallel
        self._folder_lock = FileLock(self.home / "lock")
        self._thread_lock = threading.RLock()
        self._closing = threading.Event()
        self._ticker = threading.Thread(target=self._tick_until_closed, daemon=True)
        self._children: dict[str, _Child] = {}
        self._typed_keys: dict[str, keys.TypedKeys] = {}
        self._stored = _StoredQueue()

    def __enter__(self) -> Self:
        try:
            self.home.mkdir(parents=True, exist_ok=True)
            self._folder_lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another console serves {self._out}. Use that one.") from None
        except OSError as error:
            raise InputError(
                f"Cannot write to {self._out}: {error.strerror}. Choose another --out."
            ) from None
        file = self.home / "queue.json"
        if stored := read_record(file, _StoredQueue):
            self._stored = stored
        elif file.exists():
            raise InputError(f"{file} cannot be read. Mend it, or remove it to empty the queue.")
        with suppress(OSError):  # A job needs its copy only if the earlier run is deleted.
            self._keep_plans()
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Stops the running jobs in good order. They go on when the console next starts."""
        self._closing.set()
        self._ticker.join()
        processes = [process for process in map(_live_process, self.jobs) if process]
        for process in processes:
            _terminate(process)
        _ended, still_alive = psutil.wait_procs(processes, _STOP_SECONDS)
        for process in still_alive:
            process.kill()
        self._folder_lock.release()

    @property
    def jobs(self) -> list[Job]:
        return list(self._stored.jobs)

    @property
    def paused(self) -> bool:
        return self._stored.paused

    def pending_for(self, run_id: str) -> list[Job]:
        """Returns the run's jobs that are waiting or running."""
        return [job for job in self.jobs if job.run_id == run_id and job.is_pending]

    def editable(self, job_id: str) -> Job | None:
        """Returns the job with this id, if it is for a new run that has not begun."""
        for job in self.jobs:
            if job.id == job_id and job.form and not job.process:
                return None if (self._out / job.run_id / "plan.json").exists() else job
        return None

    def has_key(self, run_id: str, variable: str, address: str) -> bool:
        """Returns whether a key was typed for this run and address since the console started."""
        with self._thread_lock:
            return bool(keys.typed_for(self._typed_keys.get(run_id, {}), variable, address))

    def add(self, job: Job, secrets: Mapping[str, str], replaces: str = "") -> None:
        """Queues a job, in the place of the one that it `replaces`, and removes its failed tries."""
        with self._changing() as stored:
            if len(stored.jobs) >= MAX_JOBS:
                raise InputError(f"The queue holds {MAX_JOBS} jobs, its limit. Remove some.")
            if any(other.request == job.request for other in self.pending_for(job.run_id)):
                raise InputError("That is in the queue already.")
            edited = self.editable(replaces)
            if replaces and not edited:
                raise InputError(
                    "Nothing was saved or queued, since that job is no longer waiting."
                )
            job.secrets = sorted(secrets)
            job.addresses = {
                name: keys.displayed(address) for name, address in job.addresses.items()
            }
            typed = self._typed_keys.setdefault(job.run_id, {})
            for variable, key in secrets.items():
                typed[variable, job.addresses[variable]] = key
            place = stored.jobs.index(edited) if edited else len(stored.jobs)
            stored.jobs.insert(place, job)
            for other in self.jobs:
                is_retried = (other.run_id, other.is_judging) == (job.run_id, job.is_judging)
                if other is edited or (is_retried and not other.is_pending):
                    self._remove(other)

    def pause(self, paused: bool) -> None:
        """Stops or resumes the starting of jobs. Those that are running go on."""
        with self._changing() as stored:
            stored.paused = paused

    def move(self, job_id: str, by: int) -> None:
        """Moves a waiting job past this many other waiting jobs. A negative number moves it up."""
        with self._changing() as stored:
            jobs = stored.jobs
            places = [place for place, job in enumerate(jobs) if job.state == "queued"]
            for rank, place in enumerate(places):
                if jobs[place].id == job_id:
                    new_rank = min(max(rank + by, 0), len(places) - 1)
                    jobs.insert(places[new_rank], jobs.pop(place))
                    break

    def retry(self, job_id: str) -> None:
        """Lets a job that was stopped or refused wait for its turn again."""
        with self._changing():
            for job in self.jobs:
                if job.id == job_id and not job.is_pending:
                    job.state = "queued"
                    job.problem = ""

    def drop(self, job_id: str) -> None:
        """Removes a job. One that is running is stopped, and stays if it has done no work yet."""
        with self._changing():
            job = next((job for job in self.jobs if job.id == job_id), None)
            if not job:
                return
            if process := _live_process(job):
                job.state = "stopping"
                _terminate(process)
            else:
                self._remove(job)

    @contextmanager
    def _changing(self) -> Iterator[_StoredQueue]:
        """Locks the queue for a change, and then stores it if it did change."""
        with self._thread_lock:
            before = self._stored.model_dump_json()
            try:
                yield self._stored
            finally:
                if self._stored.model_dump_json() != before:
                    write_atomically(self.home / "queue.json", self._stored, durable=True)
                    self._keep_plans()

    def _keep_plans(self) -> None:
        self.kept_plans.keep_only({job.request.tasks_from for job in self.jobs} - {""})

    def _tick_until_closed(self) -> None:
        while not self._closing.wait(_TICK_SECONDS):
            try:
                with self._changing():
                    for job in self.jobs:
                        if job.process and not _live_process(job):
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
            and self.pending_for(job.run_id)[0] is job
            and not is_locked(self._out / job.run_id / ".lock")
        )

    def _start(self, job: Job) -> None:
        if lost := [name for name in job.secrets if not self._can_supply(job, name)]:
            job.state = "failed"
            job.problem = (
                f"Typed secrets are never stored. Type it again, or set {lost[0]} and "
                f"{keys.KEYS[lost[0]].address_variable}."
            )
            return
        typed = self._typed_keys.get(job.run_id, {})
        settings = {"model_api": job.model_api, **job.request.settings}
        arguments = job.request.arguments(self._out, job.run_id)
        if job.request.action == "run":
            # The command that is shown leaves the id out, so that a copy of it starts another run.
            arguments += ["--run-id", job.run_id]
        earlier_result = modified_at(self._out / job.run_id / "result.json")
        with self._log(job).open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "green_service", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=keys.job_environment(self.environ, settings, job.addresses, typed),
                start_new_session=True,  # Ctrl+C is for the console, which then stops its jobs
            )
        self._children[job.id] = _Child(process, earlier_result)
        job.state = "running"
        job.process = (process.pid, psutil.Process(process.pid).create_time())

    def _can_supply(self, job: Job, variable: str) -> bool:
        """Returns whether a key that was typed for a job is in memory or in the environment."""
        key = keys.KEYS[variable]
        address = job.addresses.get(variable)
        if not address:  # An earlier release queued the job.
            return bool(key.value(self.environ))
        if self.has_key(job.run_id, variable, address):
            return True
        return bool(key.value(self.environ)) and key.may_go_to(address, self.environ)

    def _conclude(self, job: Job, began: float) -> None:
        """Removes, fails or queues again a job whose process has ended."""
        job.process = None
        child = self._children.pop(job.id, None)
        exit_code = child.process.wait() if child else None
        if exit_code != 0 and job.state == "stopping" and not self._has_begun(job, began):
            job.state = "stopped"
        elif exit_code == 0 or job.state == "stopping":
            self._remove(job)
        elif not child:
            self._recover(job, began)
        elif exit_code == 1 and self._stopped_resumably(job, child):
            self._remove(job)  # Its run's page says why.
        elif child.process.returncode < 0:
            job.state = "failed"
            job.problem = "It was killed."
        else:
            job.state = "failed"
            job.problem = self._reason(job, was_refused=exit_code == _REFUSED)

    def _has_begun(self, job: Job, began: float) -> bool:
        """Returns whether the job's process has left something on the run's page to go on from."""
        run = self._out / job.run_id
        if job.request.action == "run":
            return (run / "plan.json").exists()
        return modified_at(run / ("judging.json" if job.is_judging else "status.json")) > began

    def _reason(self, job: Job, *, was_refused: bool) -> str:
        """Returns all that a refused command said, or the end of what a failed one did."""
        lines = self._log(job).read_text(errors="replace").strip().splitlines()
        if not was_refused and len(lines) > _LAST_LINES:  # The others tell of its progress.
            left_out = counted(len(lines) - _LAST_LINES, "earlier line")
            lines = [f"[{left_out} left out]", *lines[-_LAST_LINES:]]
        known = [key.value(self.environ) for key in keys.KEYS.values()]
        known += self._typed_keys.get(job.run_id, {}).values()
        # A short key could be an ordinary word, as for an endpoint that needs none.
        redactor = Redactor([], tokens=[key for key in known if len(key) >= 8])
        return clip(in_console_words(redactor.hide("\n".join(lines))), _MAX_PROBLEM)

    def _stopped_resumably(self, job: Job, child: _Child) -> bool:
        """Returns whether the command stored a result, and left its run unfinished.

        A command that was refused, or that crashed, stores no result.
        """
        run = self._out / job.run_id
        has_new_result = modified_at(run / "result.json") != child.earlier_result
        return has_new_result and current_status(run).state is not RunState.FINISHED

    def _recover(self, job: Job, began: float) -> None:
        """Queues what is left of a job that an earlier console started, or else removes it."""
        run = self._out / job.run_id
        job.state = "queued"
        if job.is_judging:
            judging = read_record(run / "judging.json", JudgingStatus)
            if self._has_begun(job, began) and judging and judging.state == "finished":
                self._remove(job)
        elif modified_at(run / "status.json") > began:
            if job.request.action != "resume":  # A resume is kept, as it may carry higher limits.
                job.request = _resume_of(job)
            status = current_status(run)
            if status.reason and not status.was_interrupted:
                self._remove(job)  # It stopped for a reason of its own, such as a limit.
        elif job.request.action == "run" and (run / "plan.json").exists():
            job.request = _resume_of(job)

    def _remove(self, job: Job) -> None:
        self._stored.jobs = [other for other in self.jobs if other is not job]
        self._log(job).unlink(missing_ok=True)

    def _log(self, job: Job) -> Path:
        return self.home / f"{job.id}.log"


def _resume_of(job: Job) -> JobRequest:
    """Returns the request that finishes a job which has begun to play."""
    resume = JobRequest(action="resume", agents_file=job.request.agents_file)
    if job.request.action == "rerun":  # It may have new addresses and limits.
        resume.settings = {k: v for k, v in job.request.settings.items() if k in RESUME_SETTINGS}
    if not job.addresses:
        # Release 0.1.0 did not note where it had sent each key, so a bare resume would be refused.
        # The addresses that the user typed for the job are given again.
        for name in keys.ADDRESS_SETTINGS.values():
            address = job.request.settings.get(name)
            if isinstance(address, str) and "://" in address:
                resume.settings[name] = address
    return resume


def _live_process(job: Job) -> psutil.Process | None:
    """Returns the job's process if it is still running."""
    if not job.process:
        return None
    pid, started = job.process
    try:
        process = psutil.Process(pid)
        is_same = abs(process.create_time() - started) < 2  # The system reuses ids.
        return process if is_same and process.status() != psutil.STATUS_ZOMBIE else None
    except psutil.Error:
        return None


def _terminate(process: psutil.Process) -> None:
    with suppress(psutil.Error):  # It may have just ended by itself.
        process.terminate()
