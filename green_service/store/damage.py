"""Finds the damaged files of a run's folder, and says what follows from each."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from pydantic import BaseModel, Field, ValidationError

from green_service.records.damage import Damage, Part, Problem
from green_service.records.episode import Blob, End, Step
from green_service.records.judgement import Judgement, JudgingStatus, Override
from green_service.records.plan import PlannedEpisode
from green_service.records.result import Result
from green_service.records.task import Task
from green_service.records.verdict import Grading
from green_service.store.attempts import Attempt, final_attempt, is_finished, numbered_records
from green_service.store.checksums import CHECKSUMS, Checksums, digest, problem_with
from green_service.store.files import read_in
from green_service.store.folder import AlteredBlob, RunFolder
from webassay.text import clip, counted

ALWAYS_HASHED_BYTES = 16_000_000
"""A quick inspection hashes this much of the blobs, and then only those written to since."""
MAX_BLOBS_NAMED = 3
"""For each attempt. A run without its blobs would otherwise list millions."""
_MAX_REMEMBERED_BLOBS = 50_000
_MAX_NUMBER = 1000
"""Gaps in the numbering of attempts and records are looked for up to here."""
_FILES_IN_A_WARNING = 3
_TASKS_IN_A_COMMAND = 10
"""Once those are mended, the next warning names the rest."""

_NUMBERED: dict[Part, type[BaseModel]] = {
    Part.GRADING: Grading,
    Part.JUDGEMENT: Judgement,
    Part.OVERRIDE: Override,
}
_NO_EVIDENCE = (
    "Stored verdicts stand, but cannot be graded again. To play again: webassay rerun {where}"
)
_CONSEQUENCES = {
    Part.PLAN: "The tasks and settings shown may not be those that were played.",
    Part.STATUS: "The run's state and its time used may be wrong.",
    Part.JUDGING: "It held only the progress of the latest judging.",
    Part.END: "An attempt counts only if its end can be read. To play again those that do not "
    "count: webassay resume",
    Part.GRADING: "The outcome may be wrong. To rebuild it from the record: webassay grade",
    Part.JUDGEMENT: "The outcome may be wrong. To ask the judge again: webassay judge {where}",
    Part.OVERRIDE: "The outcome may be wrong. To give the verdict again: webassay override",
    Part.STEPS: _NO_EVIDENCE,
    Part.TASK: _NO_EVIDENCE,
    Part.BLOB: _NO_EVIDENCE,
    Part.TRANSCRIPT: "The judge's verdict stands, without its transcript.",
    Part.CHECKSUMS: "A change to the files beside it could go unnoticed.",
}


class _StepBlobs(BaseModel):
    """The fields of a Step that name blobs. They are much quicker to read than the whole of it."""

    probe_blobs: dict[str, Blob] = Field(default_factory=dict)
    downloads: dict[str, Blob] = Field(default_factory=dict)
    goal_images: list[Blob] = Field(default_factory=list)
    sent: Blob | None = None
    model_calls: Blob | None = None
    axtree: Blob | None = None
    html: Blob | None = None
    screenshot: Blob | None = None

    def all(self) -> list[Blob]:
        single = [self.sent, self.model_calls, self.axtree, self.html, self.screenshot]
        several = [*self.probe_blobs.values(), *self.downloads.values(), *self.goal_images]
        return several + [blob for blob in single if blob]


class DamageFinder:
    """Checks a run's files against their checksums and against each other.

    A `thorough` one hashes every blob. Any other limits that work: see ALWAYS_HASHED_BYTES.
    """

    def __init__(self, folder: RunFolder, *, thorough: bool = False) -> None:
        self._folder = folder
        self._thorough = thorough
        self._bytes_hashed = 0
        self._blob_problems: dict[Blob, Problem | None] = {}

    def of_run(self) -> list[Damage]:
        """Returns the damage to the files that belong to no one episode."""
        found = []
        if self._folder.plan_is_altered:
            found.append(Damage(file="plan.json", part=Part.PLAN, problem=Problem.ALTERED))
        if problem := self._folder.status_problem():
            found.append(Damage(file="status.json", part=Part.STATUS, problem=problem))
        problem = problem_with(self._folder.path / "judging.json", JudgingStatus)
        if problem and problem is not Problem.MISSING:
            found.append(Damage(file="judging.json", part=Part.JUDGING, problem=problem))
        return found

    def of_episode(
        self, planned: PlannedEpisode, attempts: list[Attempt], *, must_have_ended: bool
    ) -> list[Damage]:
        """Returns the damage to an episode's attempts. In a finished run, it `must_have_ended`."""
        task = self._folder.plan.tasks_by_name[planned.task_name]
        final = final_attempt(attempts)
        final_number = final.number if final else 0
        numbers = {attempt.number for attempt in attempts}
        found = []
        for attempt in attempts:
            for damage in self._of_attempt(task, attempt):
                if attempt.number < final_number:
                    damage.superseded = True
                found.append(damage)
        for number in _gaps(numbers):
            gone = self._missing_end(planned, number)
            gone.superseded = number < final_number
            found.append(gone)
        if must_have_ended and not is_finished(attempts):
            number = max(numbers, default=1)
            if attempts and attempts[-1].end:  # It was retried, and the next attempt is gone.
                number += 1
            gone = self._missing_end(planned, number)
            if all(damage.file != gone.file for damage in found):
                found.append(gone)
        return found

    def _missing_end(self, planned: PlannedEpisode, number: int) -> Damage:
        file = f"episodes/{self._folder.episode_path(planned).name}/attempt-{number}/end.json"
        return Damage(file=file, part=Part.END, problem=Problem.MISSING)

    def _of_attempt(self, task: Task, attempt: Attempt) -> list[Damage]:
        # The end is read first: once it is there, so is all else, even while the run is playing.
        end = attempt.end
        files = _AttemptFiles(attempt)
        if end or "end.json" in files.expected:
            files.check_record("end.json", Part.END, End)
        if not end:
            # What an interrupted attempt leaves behind may well be incomplete.
            return files.damage
        steps = files.check_steps(end)
        if task.drawn_by:
            files.check_record("task.json", Part.TASK, Task)
        for part in _NUMBERED:
            files.check_numbered(part, task)
        files.check_checksums(is_required=self._folder.has_checksums)

        evidence = (blob for step in steps for blob in step.all())
        transcripts = (j.transcript for j in attempt.judgements if j.transcript)
        return [
            *files.damage,
            *islice(self._of_blobs(evidence, Part.BLOB, end), MAX_BLOBS_NAMED),
            *islice(self._of_blobs(transcripts, Part.TRANSCRIPT, end), MAX_BLOBS_NAMED),
        ]

    def _of_blobs(self, blobs: Iterable[Blob], part: Part, end: End) -> Iterator[Damage]:
        if len(self._blob_problems) > _MAX_REMEMBERED_BLOBS:
            self._blob_problems.clear()
        ended = end.ended.timestamp()
        for blob in dict.fromkeys(blobs):
            if blob not in self._blob_problems:
                self._blob_problems[blob] = self._blob_problem(blob, ended)
            if problem := self._blob_problems[blob]:
                yield Damage(file=clip(blob, 100), part=part, problem=problem)

    def _blob_problem(self, blob: Blob, ended: float) -> Problem | None:
        try:
            if not self._thorough and self._bytes_hashed > ALWAYS_HASHED_BYTES:
                # The blob was whole when the attempt ended, and a later write changes its time.
                found = os.lstat(f"{self._folder.path}/{blob}")
                if found.st_size and found.st_mtime <= ended:
                    return None
            self._bytes_hashed += len(self._folder.read_blob(blob))
        except AlteredBlob:
            return Problem.ALTERED
        except (FileNotFoundError, ValueError):
            return Problem.MISSING
        except OSError:
            return Problem.UNREADABLE
        return None


class _AttemptFiles:
    """Checks the files in one attempt's folder, and collects the `damage`."""

    def __init__(self, attempt: Attempt) -> None:
        self._path = attempt.path
        self._checksums = Checksums(attempt.path)
        self._present = attempt.names
        self.expected = [*self._present, *self._checksums.by_name]
        self.damage: list[Damage] = []

    def check_record(self, name: str, part: Part, kind: type[BaseModel]) -> bool:
        """Checks one JSON file, and returns whether it is whole."""
        content = self._read(name, part)
        if content is None:
            return False
        if self._checksums.by_name.get(name) == digest(content):
            return True
        try:
            kind.model_validate_json(content)
        except ValidationError:
            self._note(name, part, Problem.UNREADABLE)
            return False
        if name in self._checksums.by_name:
            self._note(name, part, Problem.ALTERED)
            return False
        return True

    def check_steps(self, end: End) -> list[_StepBlobs]:
        """Checks the steps, and returns the blobs of each one that can be read."""
        name = "steps.jsonl"
        content = self._read(name, Part.STEPS)
        if content is None:
            return []
        steps = []
        checksum = self._checksums.by_name.get(name)
        is_as_written = checksum == digest(content)
        try:
            for line in content.splitlines():
                if not is_as_written:
                    Step.model_validate_json(line)
                steps.append(_StepBlobs.model_validate_json(line))
        except ValidationError:
            self._note(name, Part.STEPS, Problem.UNREADABLE)
            return steps
        if checksum:
            is_whole = is_as_written
        elif end.goal or end.action_history or end.screenshots:
            is_whole = len(steps) == len(end.action_history) + 1
        else:
            is_whole = True  # The set-up failed, so there may never have been a step.
        if not is_whole:
            self._note(name, Part.STEPS, Problem.ALTERED)
        return steps

    def check_numbered(self, part: Part, task: Task) -> None:
        """Checks the gradings, the judgements or the overrides."""
        numbers = {number for number, _ in numbered_records(self.expected, part)}
        if part is Part.GRADING:
            numbers.add(1)
        # With rubrics, a later judgement or override may be about another question.
        latest_counts = part is Part.GRADING or task.judge != "rubrics"
        for number in sorted(numbers.union(_gaps(numbers))):
            is_whole = self.check_record(f"{part}-{number}.json", part, _NUMBERED[part])
            if is_whole and latest_counts:
                for earlier in self.damage:
                    if earlier.part is part:
                        earlier.superseded = True

    def check_checksums(self, *, is_required: bool) -> None:
        """Checks the list of checksums itself."""
        is_complete = {"steps.jsonl", "grading-1.json"} <= self._checksums.by_name.keys()
        if self._checksums.has_broken_lines:
            self._note(CHECKSUMS, Part.CHECKSUMS, Problem.UNREADABLE)
        elif is_required and not is_complete:
            problem = Problem.ALTERED if CHECKSUMS in self._present else Problem.MISSING
            self._note(CHECKSUMS, Part.CHECKSUMS, problem)

    def _read(self, name: str, part: Part) -> bytes | None:
        try:
            return read_in(self._path, name)
        except FileNotFoundError:
            self._note(name, part, Problem.MISSING)
        except OSError:
            self._note(name, part, Problem.UNREADABLE)
        return None

    def _note(self, name: str, part: Part, problem: Problem) -> None:
        file = f"episodes/{self._path.parent.name}/{self._path.name}/{name}"
        self.damage.append(Damage(file=file, part=part, problem=problem))


def _gaps(numbers: set[int]) -> list[int]:
    """Returns the numbers that a count from 1 has skipped."""
    highest = min(max(numbers, default=0), _MAX_NUMBER)
    return [number for number in range(1, highest) if number not in numbers]


def damage_warnings(result: Result) -> list[str]:
    """Returns a warning for each kind of damage in a result."""
    of_episodes = [(episode.task_name, episode.damage) for episode in result.episodes]
    return warnings_about(result.run_id, result.damage, of_episodes)


def warnings_about(
    run_id: str, of_run: list[Damage], of_episodes: list[tuple[str, list[Damage]]]
) -> list[str]:
    """Returns a warning for each kind of damage, which names its first few files.

    `of_episodes` gives each episode's damage after the name of its task.
    """
    by_part: dict[Part, list[Damage]] = defaultdict(list)
    episodes: dict[Part, dict[int, str]] = defaultdict(dict)
    superseded = []
    for damage in of_run:
        by_part[damage.part].append(damage)
    for index, (task_name, found) in enumerate(of_episodes):
        for damage in found:
            if damage.superseded:
                superseded.append(damage)
            else:
                by_part[damage.part].append(damage)
                episodes[damage.part][index] = task_name
    warnings = []
    for part, found in by_part.items():
        where = f" in {counted(len(episodes[part]), 'episode')}" if episodes[part] else ""
        tasks = sorted(set(episodes[part].values()))
        arguments = shlex.join([run_id, *tasks[:_TASKS_IN_A_COMMAND]])
        consequence = _CONSEQUENCES[part].format(where=arguments)
        warnings.append(f"Damaged record{where}: {_first_few(found)}. {consequence}")
    if superseded:
        warnings.append(
            f"Damaged, but a later record counts in its place: {_first_few(superseded)}."
        )
    return warnings


def _first_few(found: list[Damage]) -> str:
    named = list(dict.fromkeys(map(str, found)))
    if len(named) > _FILES_IN_A_WARNING:
        named[_FILES_IN_A_WARNING:] = ["and so on"]
    return "; ".join(named)
