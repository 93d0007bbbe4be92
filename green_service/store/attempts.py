"""One play of an episode, on disk."""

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
        written = ["steps.jsonl", self._write_next("grading", grading)]
        if (self.path / "task.json").exists():
            written.append("task.json")
        Checksums(self.path).add(*written, durable=True)
        write_atomically(self.path / "end.json", end, durable=True)
        self._list("end.json")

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
    def names(self) -> list[str]:
        """The names of its files."""
        if self._names is None:
            self._names = listing(self.path)
        return self._names

    def _files(self, kind: str) -> list[tuple[int, str]]:
        return numbered(self.names, rf"{kind}-(\d+)\.json")

    def _read_all(self, kind: str, record: type[Record]) -> list[Record]:
        records = (read_record(self.path / name, record) for _, name in self._files(kind))
        return list(filter(None, records))

    def _add(self, kind: str, record: BaseModel) -> None:
        self._list(self._write_next(kind, record))

    def _write_next(self, kind: str, record: BaseModel) -> str:
        """Returns the new file's name. It never takes a lost file's, which would hide the loss."""
        names = [*listing(self.path), *Checksums(self.path).by_name]
        taken = numbered(names, rf"{kind}-(\d+)\.json")
        name = f"{kind}-{max((number for number, _ in taken), default=0) + 1}.json"
        write_atomically(self.path / name, record, durable=True)
        self._names = None
        return name

    def _list(self, name: str) -> None:
        # The record is stored and counts without its checksum, so a full disk must not deny it.
        with suppress(OSError):
            Checksums(self.path).add(name, durable=True)


def standing(attempts: list[Attempt]) -> Attempt | None:
    """The attempt that counts: the last one that ended for good."""
    return next((a for a in reversed(attempts) if a.end and not a.end.retried), None)
