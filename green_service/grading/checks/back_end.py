"""Checks that ask the application itself what has happened: its API, or its database."""

import json
import re
from abc import abstractmethod
from contextlib import suppress
from hashlib import sha256
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from green_service.grading.check import Check, Expecting, Text, Texts, as_list
from green_service.grading.reading.text import holds
from green_service.grading.reading.values import as_text, at_path, is_same, shown
from green_service.net.databases import SQL_TOKEN
from green_service.records.access import variables_in
from green_service.records.episode import EpisodeRecord
from green_service.records.task import Task
from green_service.records.verdict import Verdict
from webassay.text import clip, counted, load_json

Evidence = dict[str, Any]
"""What a back end answered. If it could not be asked, this holds only the `error`."""

_READS = re.compile(r"[\s(]*(?:select|with|values|table)\b", re.IGNORECASE)
_WRITTEN_PASSWORD = re.compile(
    r"""
      ://[^/@:]*:(?!\$\{\w+\}@)[^/@]+@
    | ^(?!http)[\w+]+://[^/@:]*:(?!\$\{\w+\}@).+@  # A database's password may hold a slash.
    | [?&;](?:password|pwd)=(?!\$\{)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_GONE = (404, 410)
_NOT_LET_IN = (401, 403, 429)


class BackEndCheck(Check):
    """The base of the checks whose evidence comes from the application's back end."""

    model_config = ConfigDict(hide_input_in_errors=True)

    question_fields: ClassVar[set[str]]
    """The fields that say what to ask, as opposed to what to expect."""

    url: Annotated[Text, Field(max_length=8000)]
    wait: float = Field(5, ge=0, le=60)
    """For how many seconds after the agent's last action a write may still arrive."""

    @field_validator("url")
    @classmethod
    def _holds_no_password(cls, url: str) -> str:
        if _WRITTEN_PASSWORD.search(url):
            raise ValueError(
                "the run's folder keeps this address, so give its password as ${NAME}, "
                "and set that variable"
            )
        return url

    @property
    def evidence_name(self) -> str:
        """The name of its probe. Checks that ask the same question share one."""
        question = self.model_dump_json(include=self.question_fields, exclude_defaults=True)
        return f"{self.kind}:{sha256(question.encode()).hexdigest()[:12]}"

    @property
    def variables(self) -> set[str]:
        """The names of the environment variables that it uses."""
        return variables_in(self.model_dump(include={"url", "headers", "body"}))

    @abstractmethod
    def judge(self, evidence: Evidence) -> Verdict:
        """Returns the verdict on what the back end answered."""

    def grade(self, episode: EpisodeRecord) -> Verdict:
        return self.verdict_on(episode.probe(self.evidence_name))

    def verdict_on(self, evidence: Evidence) -> Verdict:
        """Returns the verdict of `judge`, or an undecided one if the back end could not be asked."""
        return Verdict.unknown(evidence["error"]) if "error" in evidence else self.judge(evidence)


def back_end_checks(task: Task) -> list[BackEndCheck]:
    """Returns a task's checks that ask a back end, wherever they are nested."""
    from green_service.grading.checks import checks_of  # It imports this module.

    return [check for check in checks_of(task) if isinstance(check, BackEndCheck)]


class Http(BackEndCheck):
    """Passes when the application's API gives this answer, with the task's session and headers."""

    model_config = ConfigDict(serialize_by_alias=True)

    question_fields = {"url", "method", "headers", "body"}  # noqa: RUF012

    kind: Literal["http"] = "http"
    method: Annotated[
        Literal["GET", "HEAD", "POST"], BeforeValidator(lambda method: str(method).upper())
    ] = "GET"
    headers: dict[str, str] = Field({}, max_length=50)
    body: JsonValue = None
    """A text is sent as it is, and an object or a list as JSON."""
    status: Annotated[
        list[Annotated[int, Field(ge=100, le=599)]],
        BeforeValidator(as_list, json_schema_input_type=int | list[int]),
    ] = Field([], max_length=50)
    """By default, any from 200 to 299."""
    contains: Texts | None = None
    values: dict[str, JsonValue] = Field(
        {}, validation_alias=AliasChoices("json", "values"), serialization_alias="json"
    )
    """The value that the answer's JSON must have at each dotted path, such as `0.city`."""

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        if not url.startswith(("/", "http://", "https://", "${")):
            raise ValueError("give a path that starts with /, or a whole http(s) address")
        return url

    def judge(self, evidence: Evidence) -> Verdict:
        status, text = evidence["status"], evidence["text"]
        asked = f"{self.method} {clip(self.url, 200)}"
        is_success = 200 <= status < 300
        if not (status in self.status if self.status else is_success):
            is_about_the_asking = 300 <= status < 400 or status in _NOT_LET_IN or status >= 500
            if is_success or status in _GONE or (self.status and not is_about_the_asking):
                return Verdict.of(False, f"{asked} answered HTTP {status}")
            # A sign-in page or a server's error says nothing about the agent's work.
            return Verdict.unknown(
                f"{asked} answered HTTP {status}, which shows nothing either way"
            )
        document: JsonValue = None
        is_json = False
        with suppress(ValueError):
            document = load_json(text)
            is_json = True
        if self.values and not is_json:
            return Verdict.unknown(f"{asked} gave no JSON, but {clip(text, 100)!r}")
        searched = f"{text}\n{as_text(document)}" if is_json else text
        lacking = [t for t in self.contains or [] if not holds(searched, t, is_data=is_json)]
        problems = [f"it lacks {wanted!r}" for wanted in lacking]
        for path, expected in self.values.items():
            if problem := _difference(document, path, expected):
                problems.append(problem)
        said = "; ".join(problems) or clip(text, 200)
        return Verdict.of(not problems, f"{asked} answered HTTP {status}: {said}")


def _difference(document: JsonValue, path: str, expected: JsonValue) -> str:
    """Returns how the value at a path differs from the expected one, or nothing."""
    try:
        found = at_path(document, path)
    except LookupError:
        return f"it has no {path}, and reads {shown(document)}"
    return "" if is_same(expected, found) else f"{path} is {shown(found)}, not {shown(expected)}"


class Sql(Expecting, BackEndCheck):
    """Passes when a read-only query gives this result, or by default any that is not empty or 0."""

    question_fields = {"url", "query", "params"}  # noqa: RUF012

    kind: Literal["sql"] = "sql"
    query: Annotated[Text, Field(max_length=50_000)]
    params: dict[str, bool | int | float | str | None] = Field({}, max_length=200)
    """The value of each `:name` in the query."""

    @classmethod
    def parameters(cls) -> list[str]:
        return ["url", "query", "equals", "contains", "params", "wait"]

    @field_validator("url")
    @classmethod
    def _is_database_address(cls, url: str) -> str:
        if not re.match(r"[\w+]+://|\$\{", url):
            raise ValueError("give an address such as sqlite:///app.db or postgresql://host/name")
        return url

    @model_validator(mode="after")
    def _only_reads(self) -> Self:
        code = SQL_TOKEN.sub(" ", self.query).strip().removesuffix(";")
        # Databases differ in how they read these, so a quote might not end where it seems to.
        if re.search(r"[\\$`#\[]", self.query):
            code += self.query.strip().removesuffix(";")
        if not _READS.match(code) or ";" in code:
            raise ValueError("query: it must be one statement that only reads, such as a select")
        if variables_in(json.dumps([self.query, self.params])):
            raise ValueError("query: ${...} is filled in only in the url. Use vars for a value")
        return self

    def judge(self, evidence: Evidence) -> Verdict:
        rows: list[list[JsonValue]] = evidence["rows"]
        whole: Any = rows
        # The result may be written as its rows, its one row, its one column or its one value.
        shapes: list[JsonValue] = [whole]
        if all(len(row) == 1 for row in rows):
            shapes.append([row[0] for row in rows])
        if len(rows) == 1:
            shapes.append(rows[0][0] if len(rows[0]) == 1 else rows[0])
        is_something = any(cell not in (0, None, "") for row in rows for cell in row)
        reason = f"the query gave {shown(shapes[-1])}"
        if len(rows) != 1:
            reason += f" ({counted(len(rows), 'row')})"
        return self.compare(shapes, reason, is_something=is_something)
