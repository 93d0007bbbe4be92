"""A run's folder. docs/results.md describes its layout."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from pydantic import ValidationError

from green_service.records.episode import Blob, End, Episode
from green_service.records.judgement import JudgingStatus
from green_service.records.plan import (
    FORMAT_VERSION,
    INTERRUPTED,
    Plan,
    PlannedEpisode,
    RunState,
    Status,
)
from green_service.records.progress import Progress
from green_service.records.result import Result
from green_service.records.task import Task
from green_service.runs.attempts import Attempt, standing
from green_service.runs.files import listing, numbered, read_record, write_atomically
from webassay.errors import InputError, did_you_mean, explain
from webassay.rendezvous import is_locked


def current_status(run: Path) -> Status:
    """For a reader. A writer that was killed could not record that it had stopped."""
    is_live, status = is_locked(run / ".lock"), read_record(run / "status.json", Status) or Status()
    if status.state is RunState.RUNNING and not is_live:
        return Status(state=RunState.STOPPED, reason=INTERRUPTED, seconds=status.seconds)
    return status


class RunFolder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.path = path
        self.plan = plan

    @classmethod
    def create(cls, out: Path, plan: Plan) -> Self:
        try:
            write_atomically(out / plan.run_id / "plan.json", plan, durable=True)
        except OSError as error:
            raise InputError(
                f"Cannot write the run to {out}: {error.strerror}. Choose another --out."
            ) from None
        return cls(out / plan.run_id, plan)

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            fields = json.loads((path / "plan.json").read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {fields['format_version']}, and this webassay reads up to "
                    f"{FORMAT_VERSION}. Upgrade webassay."
                )
            return cls(path, Plan.model_validate(fields))
        except (OSError, ValueError, LookupError, TypeError) as error:
            problem = explain(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{path / 'plan.json'} cannot be read: {problem}") from None

    @classmethod
    def find(cls, run: str, out: Path) -> Self:
        """By its folder, or by its id under `out`."""
        for path in (Path(run), out / run):
            if os.path.isfile(path / "plan.json"):  # noqa: PTH113  (Path.is_file raises on long names)
                return cls.open(path)
        known = [plan.parent.name for plan in out.glob("*/plan.json")]
        raise InputError(
            f"No run named {run!r}, here or in {out}.{did_you_mean(run, known)} "
            "Give its folder, or its id and --out."
        )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The lock dies with its process, so a killed run leaves none behind."""
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            raise InputError(
                f"Another process is writing {self.path}. Wait for it, or stop it."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()

    @property
    def is_being_written(self) -> bool:
        return is_locked(self.path / ".lock")

    @property
    def status(self) -> Status:
        return read_record(self.path / "status.json", Status) or Status()

    def current_status(self) -> Status:
        return current_status(self.path)

    def write_plan(self) -> None:
        """Only for a run that gains its episodes one by one."""
        write_atomically(self.path / "plan.json", self.plan, durable=True)

    def write_status(self, status: Status) -> None:
        write_atomically(self.path / "status.json", status)

    def judging_status(self) -> JudgingStatus | None:
        """None for a run that was never judged."""
        was_live = self.is_being_written
        status = read_record(self.path / "judging.json", JudgingStatus)
        if status and status.state == "running" and not (was_live or self.is_being_written):
            status.state, status.reason = "stopped", INTERRUPTED
        return status

    def write_judging_status(self, status: JudgingStatus) -> None:
        with suppress(OSError):  # On a full disk, the next judgement's record stops the judging.
            write_atomically(self.path / "judging.json", status)

    def write_result(self, result: Result) -> Result:
        with suppress(OSError):  # It is derived, and a resume writes it again.
            write_atomically(self.path / "result.json", result)
        self.write_progress(Progress.of(self.plan, result.outcomes, result.usage.cost_usd))
        return result

    def write_progress(self, progress: Progress) -> None:
        with suppress(OSError):
            write_atomically(self.path / "progress.json", progress)

    def attempts(self, episode: PlannedEpisode) -> list[Attempt]:
        folder = self.episode_path(episode)
        found = numbered(listing(folder), r"attempt-(\d+)")
        return [Attempt(number, folder / name) for number, name in found]

    def reopen(self, episode: PlannedEpisode) -> None:
        """Makes a finished episode due again, on disk, so that a rerun can be resumed too."""
        self.new_attempt(episode)

    def new_attempt(self, episode: PlannedEpisode) -> Attempt:
        attempts = self.attempts(episode)
        if attempts and not any(attempts[-1].path.iterdir()):  # it was opened, and never begun
            return Attempt(attempts[-1].number, attempts[-1].path)
        number = attempts[-1].number + 1 if attempts else 1
        attempt = Attempt(number, self.episode_path(episode) / f"attempt-{number}")
        attempt.path.mkdir(parents=True)
        return attempt

    def unfinished(self) -> list[PlannedEpisode]:
        """The episodes whose last attempt, if any, did not end for good."""
        return [e for e in self.plan.episodes if not standing(self.attempts(e)[-1:])]

    def episode(self, planned: PlannedEpisode, attempt: Attempt, end: End) -> Episode:
        task = (
            read_record(attempt.path / "task.json", Task)
            or self.plan.tasks_by_name[planned.task_name]
        )
        return Episode(task, attempt.steps(), end, self.read_blob)

    def put_blob(self, content: bytes, suffix: str) -> Blob:
        digest = hashlib.sha256(content).hexdigest()[:32]
        blob = f"blobs/{digest[:2]}/{digest}{suffix}"
        if not (self.path / blob).exists():
            write_atomically(self.path / blob, content)
        return blob

    def blob_path(self, blob: Blob) -> Path:
        """A folder from a stranger may name, or link to, a file of this machine's."""
        path = self.path / blob
        if not re.fullmatch(r"blobs/\w\w/\w+\.\w+", blob) or any(
            part.is_symlink() for part in (path, path.parent, path.parent.parent)
        ):
            raise FileNotFoundError(blob)
        return path

    def read_blob(self, blob: Blob) -> bytes:
        return self.blob_path(blob).read_bytes()

    def episode_path(self, episode: PlannedEpisode) -> Path:
        name = re.sub(r"[^A-Za-z0-9._-]+", "_", episode.task_name)[:80]
        return self.path / "episodes" / f"{episode.index:05d}-{name}-seed{episode.seed}"
