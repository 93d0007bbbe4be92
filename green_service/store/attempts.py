"""Writes and reads the folder of one attempt at an episode."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from green_service.records.episode import End, Step
from green_service.records.judgement import Judgement, Override
from green_service.records.task import Task
from green_service.records.verdict import Grading
from green_service.store.checksums import Checksums
from green_service.store.files import Record, listing, numbered, read_record, write_atomically


class Attempt:
    """The stored steps, end, gradings, judgements and overrides of one play of an episode.

    It lists its files once, so it does not see those that another writer adds later.
    """

    def __init__(self, number: int, path: Path) -> None:
        self.number = number
        self.path = path

    def keep_task(self, task: Task) -> None:
        """Stores the task as the seed drew it, since a later release might draw it differently."""
        write_atomically(self.path / "task.json", task)

    def append(self, step: Step) -> None:
        """Stores the next step."""
        with (self.path / "steps.jsonl").open("ab") as file:
            file.write(step.model_dump_json(exclude_defaults=True).encode() + b"\n")

    def steps(self) -> list[Step]:
        """Returns the steps, up to the first that cannot be read."""
        steps = []
        with suppress(OSError, ValidationError):
            for line in (self.path / "steps.jsonl").read_bytes().splitlines():
                steps.append(Step.model_validate_json(line))
        return steps

    def finish(self, end: End, grading: Grading) -> None:
        """Stores the grading, the checksums and then the end record, which makes the attempt count."""
        with (self.path / "steps.jsonl").open("ab") as file:
            os.fsync(file.fileno())
        written = ["steps.jsonl", self._write_next("grading", grading)]
        if (self.path / "task.json").exists():
            written.append("task.json")
        Checksums(self.path).add(*written, durable=True)
        write_atomically(self.path / "end.json", end, durable=True)
        self._add_checksum("end.json")

    def add_grading(self, grading: Grading) -> None:
        self._add_checksum(self._write_next("grading", grading))

    def add_judgement(self, judgement: Judgement) -> None:
        self._add_checksum(self._write_next("judgement", judgement))

    def add_override(self, override: Override) -> None:
        self._add_checksum(self._write_next("override", override))

    def drawn_task(self) -> Task | None:
        """Returns the task that `keep_task` stored, if there is one and it can be read."""
        return read_record(self.path / "task.json", Task)

    @cached_property
    def end(self) -> End | None:
        """The end record, or None if the attempt is unfinished or the record cannot be read."""
        return read_record(self.path / "end.json", End)

    @property
    def is_final(self) -> bool:
        """Whether it has ended, with no retry due."""
        return self.end is not None and not self.end.retried

    @property
    def grading(self) -> Grading | None:
        """The latest grading that can be read."""
        for _, name in reversed(numbered_records(self.names, "grading")):
            if grading := read_record(self.path / name, Grading):
                return grading
        return None

    @cached_property
    def judgements(self) -> list[Judgement]:
        """The judgements that can be read, oldest first."""
        return self._read_all("judgement", Judgement)

    @property
    def overrides(self) -> list[Override]:
        """The overrides that can be read, oldest first."""
        return self._read_all("override", Override)

    @cached_property
    def names(self) -> list[str]:
        """The names of its files."""
        return listing(self.path)

    def _read_all(self, kind: str, record: type[Record]) -> list[Record]:
        names = numbered_records(self.names, kind)
        return list(filter(None, (read_record(self.path / name, record) for _, name in names)))

    def _write_next(self, kind: str, record: BaseModel) -> str:
        """Stores a record under the next number, and returns the file's name.

        The number of a lost file is never used again, since that would hide the loss.
        """
        names = [*listing(self.path), *Checksums(self.path).by_name]
        taken = numbered_records(names, kind)
        name = f"{kind}-{max((number for number, _ in taken), default=0) + 1}.json"
        write_atomically(self.path / name, record, durable=True)
        for cached in ("names", "judgements"):  # They are read again when next asked for.
            vars(self).pop(cached, None)
        return name

    def _add_checksum(self, name: str) -> None:
        # The record is stored and counts without its checksum, so a full disk must not deny it.
        with suppress(OSError):
            Checksums(self.path).add(name, durable=True)


def numbered_records(names: list[str], kind: str) -> list[tuple[int, str]]:
    """Returns the names of the form `<kind>-<number>.json`, each after its number, in order."""
    return numbered(names, rf"{kind}-(\d+)\.json")


def final_attempt(attempts: list[Attempt]) -> Attempt | None:
    """Returns the attempt that counts: the last one that ended and was not retried."""
    return next((attempt for attempt in reversed(attempts) if attempt.is_final), None)


def is_finished(attempts: list[Attempt]) -> bool:
    """Returns whether an episode with these attempts needs no more play."""
    return bool(attempts) and attempts[-1].is_final
