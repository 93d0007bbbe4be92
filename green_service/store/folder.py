"""Creates, opens and locks a run's folder. docs/reference/results.md describes its layout."""

import errno
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from green_service.records.calibration import Calibration
from green_service.records.damage import Problem
from green_service.records.episode import Blob, End, EpisodeRecord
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
from green_service.store.attempts import Attempt, is_finished
from green_service.store.checksums import (
    CHECKSUM_KEY,
    digest,
    fails_own_checksum,
    problem_with,
    update_fields,
    with_checksum,
)
from green_service.store.drift import check_inputs
from green_service.store.files import listing, numbered, read_record, write_atomically
from webassay.errors import InputError, did_you_mean, explain
from webassay.locks import is_locked

_BLOB_NAME_LENGTH = 32
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)


class AlteredBlob(OSError):
    """A blob's content does not have the hash that names it."""


def holds_a_run(path: Path) -> bool:
    """Returns whether this is a run's folder, even one that has lost its plan."""
    # Path.is_file raises on a name that is too long.
    if os.path.isfile(path / "plan.json"):  # noqa: PTH113
        return True
    return {"status.json", "episodes"} <= set(listing(path))


def current_status(run: Path) -> Status:
    """Returns a run's status, as stopped if its writer was killed before it could record that."""
    # The lock is tested first. A writer that ends in between has stored its last status by then.
    is_live = is_locked(run / ".lock")
    status = read_record(run / "status.json", Status) or Status()
    if status.state is RunState.RUNNING and not is_live:
        return Status(
            state=RunState.STOPPED, reason=INTERRUPTED, seconds=status.seconds, was_interrupted=True
        )
    return status


class RunFolder:
    """One run on disk: its plan, its status, the attempts at each episode, and their blobs.

    Anyone may read it. To write to it, hold the lock that `writing` takes.
    """

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path = path
        self.plan = plan
        self.is_new = False
        """Whether this process planned the run."""
        self.has_checksums = False
        """False for a run from a release that wrote none."""
        self.plan_is_altered = False
        self._status_was_damaged: bool | None = None
        self._tasks_checked: set[str] = set()

    @classmethod
    def create(cls, out: Path, plan: Plan) -> Self:
        """Makes the folder of a new run under `out`, and stores the plan. Raises InputError."""
        folder = cls(out / plan.run_id, plan)
        folder.is_new = True
        folder.has_checksums = True
        folder._status_was_damaged = False
        try:
            folder.write_plan()
        except OSError as error:
            raise InputError(
                f"Cannot write the run to {out}: {error.strerror}. Choose another --out."
            ) from None
        return folder

    @classmethod
    def open(cls, path: Path) -> Self:
        """Opens a stored run. Raises InputError if its plan cannot be read."""
        try:
            fields = json.loads((path / "plan.json").read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {fields['format_version']}, and this webassay reads up to "
                    f"{FORMAT_VERSION}. Upgrade webassay."
                )
            folder = cls(path, Plan.model_validate(fields))
        except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
            problem = explain(error)
            if isinstance(error, OSError):
                problem = error.strerror or problem
            raise InputError(
                f"{path / 'plan.json'} cannot be read: {problem}. A run cannot be opened without "
                "its plan. Restore the file from a copy, or start a new run."
            ) from None
        folder.has_checksums = CHECKSUM_KEY in fields
        folder.plan_is_altered = fails_own_checksum(fields)
        return folder

    @classmethod
    def find(cls, run: str, out: Path) -> Self:
        """Opens a run by its folder, or by its id under `out`. Raises InputError."""
        for path in (Path(run), out / run):
            if holds_a_run(path):
                return cls.open(path)
        # A CI job knows the folder that it gave as --out, and not the id of the run inside it.
        inside = [Path(run, name) for name in listing(Path(run))]
        if len(runs := list(filter(holds_a_run, inside))) == 1 and run:
            return cls.open(runs[0])
        known = [plan.parent.name for plan in out.glob("*/plan.json")]
        raise InputError(
            f"No run named {run!r}, here or in {out}.{did_you_mean(run, known)} "
            "Give its folder, or its id and --out."
        )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Holds the folder's lock, and turns a full or read-only disk into an InputError.

        The lock dies with its process, so a killed run leaves none behind.
        """
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            raise InputError(
                f"Another process is writing {self.path}. Wait for it, or stop it."
            ) from None
        except OSError as error:
            raise self._cannot_write(error) from None
        try:
            yield
        except OSError as error:
            is_inside = str(error.filename).startswith(str(self.path))
            if is_inside or error.errno in _DISK_ERRORS:
                raise self._cannot_write(error) from None
            raise
        finally:
            lock.release()

    def _cannot_write(self, error: OSError) -> InputError:
        return InputError(
            f"Cannot write to {self.path}: {error.strerror or error}. Make room there, or copy the "
            "run to a folder that you can write to, and try again."
        )

    @property
    def is_being_written(self) -> bool:
        return is_locked(self.path / ".lock")

    @property
    def status(self) -> Status:
        """The status as it was stored. See also `current_status`."""
        return read_record(self.path / "status.json", Status) or Status()

    def current_status(self) -> Status:
        """Returns the status, as stopped if the writer was killed. Call it before `writing`."""
        return current_status(self.path)

    def write_plan(self) -> None:
        """Stores the plan of a run that this process made, which may gain episodes one by one."""
        assert self.is_new  # A fresh checksum would hide that a stored plan had been altered.
        write_atomically(self.path / "plan.json", with_checksum(self.plan), durable=True)

    def add_warnings(self, warnings: list[str]) -> None:
        """Adds the warnings that the plan lacks to it, so that every later result shows them.

        Nothing else in the stored plan changes. The caller must hold the folder's lock.
        """
        new = [warning for warning in dict.fromkeys(warnings) if warning not in self.plan.warnings]
        if new:
            self.plan.warnings += new
            update_fields(self.path / "plan.json", {"warnings": self.plan.warnings})

    def status_problem(self) -> Problem | None:
        """Returns what is wrong with the status file. A run that has not begun needs none."""
        has_begun = (self.path / "episodes").exists()
        problem = problem_with(self.path / "status.json", Status)
        return None if problem is Problem.MISSING and not has_begun else problem

    def write_status(self, status: Status) -> None:
        """Replaces the status, and notes for good whether a damaged one was ever replaced."""
        if self._status_was_damaged is None:
            self._status_was_damaged = self.status.was_damaged or bool(self.status_problem())
        status = status.model_copy(update={"was_damaged": self._status_was_damaged})
        write_atomically(self.path / "status.json", with_checksum(status))

    def judging_status(self) -> JudgingStatus | None:
        """Returns the status of the latest judging, or None for a run that was never judged."""
        was_live = self.is_being_written
        status = read_record(self.path / "judging.json", JudgingStatus)
        if status and status.state == "running" and not (was_live or self.is_being_written):
            status.state = "stopped"
            status.reason = INTERRUPTED
        return status

    def write_judging_status(self, status: JudgingStatus) -> None:
        with suppress(OSError):  # On a full disk, the next judgement's record stops the judging.
            write_atomically(self.path / "judging.json", with_checksum(status))

    def calibration(self) -> Calibration | None:
        """Returns the latest measurement of a judge on this run, if there is one."""
        return read_record(self.path / "calibration.json", Calibration)

    def write_calibration(self, calibration: Calibration) -> None:
        write_atomically(self.path / "calibration.json", calibration)

    def write_result(self, result: Result) -> Result:
        """Stores the result and its progress, and returns it with a warning if that failed."""
        try:
            write_atomically(self.path / "result.json", result)
        except OSError as error:
            result.warnings.append(
                f"result.json could not be written ({error.strerror}), so it is out of date. "
                "The records that it is made from are stored. To write it again: webassay resume"
            )
        self.write_progress(Progress.of_result(self.plan, result))
        return result

    def write_progress(self, progress: Progress) -> None:
        with suppress(OSError):  # It is derived, so nothing is lost with it.
            write_atomically(self.path / "progress.json", with_checksum(progress))

    def attempts(self, episode: PlannedEpisode) -> list[Attempt]:
        """Returns the attempts at an episode, oldest first."""
        folder = self.episode_path(episode)
        found = numbered(listing(folder), r"attempt-(\d+)")
        return [Attempt(number, folder / name) for number, name in found]

    def reopen(self, episode: PlannedEpisode) -> None:
        """Makes a finished episode due again, on disk, so that a rerun can be resumed too."""
        self._check_inputs(episode)
        if (status := self.status).state is RunState.FINISHED:
            # In a finished run, an attempt without an end would be taken for damage.
            self.write_status(Status(seconds=status.seconds))
        self.new_attempt(episode)

    def new_attempt(self, episode: PlannedEpisode) -> Attempt:
        """Returns an empty attempt at the episode, with its folder made.

        Raises InputError if the task no longer has the files and credentials of its plan.
        """
        self._check_inputs(episode)
        attempts = self.attempts(episode)
        if attempts and attempts[-1].path.is_dir() and not listing(attempts[-1].path):
            return attempts[-1]  # Its folder was made, by `reopen` for one, and it never began.
        number = attempts[-1].number + 1 if attempts else 1
        attempt = Attempt(number, self.episode_path(episode) / f"attempt-{number}")
        attempt.path.mkdir(parents=True)
        return attempt

    def _check_inputs(self, episode: PlannedEpisode) -> None:
        if not self.is_new and episode.task_name not in self._tasks_checked:
            check_inputs(self.plan, self.plan.tasks_by_name[episode.task_name])
            self._tasks_checked.add(episode.task_name)

    def episodes_by_key(self) -> dict[tuple[str, int, int], PlannedEpisode]:
        """Returns the planned episodes by task name, seed and repeat."""
        return {(e.task_name, e.seed, e.repeat): e for e in self.plan.episodes}

    def unfinished(self) -> list[PlannedEpisode]:
        """Returns the episodes that are still to be played."""
        return [e for e in self.plan.episodes if not is_finished(self.attempts(e))]

    def episode(self, planned: PlannedEpisode, attempt: Attempt, end: End) -> EpisodeRecord:
        """Returns the record of an attempt, for a grader to read."""
        task = attempt.drawn_task() or self.plan.tasks_by_name[planned.task_name]
        code_verdicts = attempt.grading.code_verdicts if attempt.grading else {}
        return EpisodeRecord(task, attempt.steps(), end, self.read_blob, code_verdicts)

    def put_blob(self, content: bytes, suffix: str) -> Blob:
        """Stores the content under its hash, and returns its path. A damaged copy is replaced."""
        blob = self.blob_named(digest(content), suffix)
        path = self.path / blob
        if path.is_symlink():
            path.unlink()
        try:
            if path.read_bytes() == content:
                return blob
        except IsADirectoryError:
            shutil.rmtree(path)
        except OSError:
            pass  # It is new, or cannot be read.
        write_atomically(path, content)
        return blob

    @staticmethod
    def blob_named(sha256: str, suffix: str) -> Blob:
        """Returns the path that content with this hash has, if it is stored."""
        return f"blobs/{sha256[:2]}/{sha256[:_BLOB_NAME_LENGTH]}{suffix}"

    def blob_path(self, blob: Blob) -> Path:
        """Returns where a blob is stored. Raises FileNotFoundError if that is outside `blobs`.

        A run from a stranger could otherwise name, or link to, any file of this machine's.
        """
        path = self.path / blob
        parts = (path, path.parent, path.parent.parent)
        if not re.fullmatch(r"blobs/\w\w/\w+\.\w+", blob) or any(map(Path.is_symlink, parts)):
            raise FileNotFoundError(blob)
        return path

    def read_blob(self, blob: Blob) -> bytes:
        """Returns a blob's content. Raises OSError if it is missing, and AlteredBlob if changed."""
        path = self.blob_path(blob)
        content = path.read_bytes()
        if not path.name.startswith(digest(content)[:_BLOB_NAME_LENGTH]):
            raise AlteredBlob(blob)
        return content

    def episode_path(self, episode: PlannedEpisode) -> Path:
        """Returns the folder that holds an episode's attempts."""
        name = re.sub(r"[^A-Za-z0-9._-]+", "_", episode.task_name)[:80]
        return self.path / f"episodes/{episode.index:05d}-{name}-seed{episode.seed}"
