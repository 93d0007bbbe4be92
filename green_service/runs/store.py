"""A run's folder. docs/results.md describes its layout."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from green_service.records.episode import Blob, End, Episode, Step
from green_service.records.judgement import Judgement, JudgingStatus, Override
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
from green_service.records.verdict import Grading
from webassay.errors import InputError, did_you_mean, explain
from webassay.rendezvous import is_locked

Record = TypeVar("Record", bound=BaseModel)


def write_atomically(path: Path, content: bytes | BaseModel, *, durable: bool = False) -> None:
    """A reader sees the old file or the new one, never a part."""
    if isinstance(content, BaseModel):
        content = content.model_dump_json(indent=1).encode() + b"\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_record(path: Path, kind: type[Record]) -> Record | None:
    """None for a record that is missing, unreadable or cut short."""
    with suppress(OSError, ValidationError):
        return kind.model_validate_json(path.read_bytes())
    return None


def _listing(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)  # noqa: PTH208  (a Path for each name slows a large run's result)
    return []


def _numbered(names: list[str], pattern: str) -> list[tuple[int, str]]:
    found = (re.fullmatch(pattern, name) for name in names)
    return sorted((int(match[1]), match[0]) for match in found if match)


class Attempt:
    """One play of an episode. It lists its files once, so another writer's later ones are unseen."""

    def __init__(self, number: int, path: Path) -> None:
        self.number = number
        self.path = path
        self._names: list[str] | None = None

    def keep_task(self, task: Task) -> None:
        """The particulars that the seed gave, which a later release might draw differently."""
        write_atomically(self.path / "task.json", task)

    def append(self, step: Step) -> None:
        with (self.path / "steps.jsonl").open("ab") as file:
            file.write(step.model_dump_json(exclude_defaults=True).encode() + b"\n")

    def steps(self) -> list[Step]:
        """As far as they can be read."""
        steps = []
        with suppress(OSError, ValidationError):
            for line in (self.path / "steps.jsonl").read_bytes().splitlines():
                steps.append(Step.model_validate_json(line))
        return steps

    def finish(self, end: End, grading: Grading) -> None:
        """The end record goes last, and makes the attempt count."""
        with (self.path / "steps.jsonl").open("ab") as file:
            os.fsync(file.fileno())
        self.add_grading(grading)
        write_atomically(self.path / "end.json", end, durable=True)

    def add_grading(self, grading: Grading) -> None:
        self._add("grading", grading)

    def add_judgement(self, judgement: Judgement) -> None:
        self._add("judgement", judgement)

    def add_override(self, override: Override) -> None:
        self._add("override", override)

    @cached_property
    def end(self) -> End | None:
        return read_record(self.path / "end.json", End)

    @property
    def grading(self) -> Grading | None:
        """The latest one."""
        names = reversed(self._files("grading"))
        return next(filter(None, (read_record(self.path / n, Grading) for _, n in names)), None)

    @property
    def judgements(self) -> list[Judgement]:
        """All that can be read, oldest first."""
        return self._read_all("judgement", Judgement)

    @property
    def overrides(self) -> list[Override]:
        """All that can be read, oldest first."""
        return self._read_all("override", Override)

    @property
    def opinions_on_file(self) -> int:
        """Its judgements and overrides, whether or not they can be read."""
        return len(self._files("judgement")) + len(self._files("override"))

    def _files(self, kind: str) -> list[tuple[int, str]]:
        if self._names is None:
            self._names = _listing(self.path)
        return _numbered(self._names, rf"{kind}-(\d+)\.json")

    def _read_all(self, kind: str, record: type[Record]) -> list[Record]:
        records = (read_record(self.path / name, record) for _, name in self._files(kind))
        return list(filter(None, records))

    def _add(self, kind: str, record: BaseModel) -> None:
        taken = _numbered(_listing(self.path), rf"{kind}-(\d+)\.json")
        number = max((number for number, _ in taken), default=0) + 1
        write_atomically(self.path / f"{kind}-{number}.json", record, durable=True)
        self._names = None


def standing(attempts: list[Attempt]) -> Attempt | None:
    """The attempt that counts: the last one that ended for good."""
    return next((a for a in reversed(attempts) if a.end and not a.end.retried), None)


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
        found = _numbered(_listing(folder), r"attempt-(\d+)")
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
