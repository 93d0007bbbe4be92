"""Runs one read-only query: on SQLite by itself, and on other databases through SQLAlchemy."""

import json
import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import date, time
from decimal import Decimal
from math import isfinite
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import unquote

from pydantic import JsonValue

from webassay.errors import WebassayError
from webassay.installation import command_for_extra

QUERY_SECONDS = 10
MAX_ROWS = 10_000
MAX_RESULT_CHARACTERS = 5_000_000
_SQLITE = re.compile(r"sqlite(?:\+\w+)?:///([^?]+)")
SQL_TOKEN = re.compile(r"'(?:[^']|'')*'|\"(?:[^\"]|\"\")*\"|--[^\n]*|/\*.*?\*/", re.DOTALL)
"""A quoted text, a quoted name or a comment in a query."""
_SQLITE_TOKEN = re.compile(rf"{SQL_TOKEN.pattern}|`[^`]*`|\[[^]]*]", re.DOTALL)
"""SQLite also quotes a name in backticks or brackets."""
_SESSION_SETTINGS = {
    "postgresql": [
        "set transaction read only",
        f"set local statement_timeout = {QUERY_SECONDS * 1000}",
    ],
    "mysql": ["start transaction read only"],
    "mariadb": ["start transaction read only"],
}

Rows = list[list[JsonValue]]


class DatabaseError(WebassayError):
    """A query gave no result. The message may quote the address, so hide its secrets."""


class NoDatabase(DatabaseError):
    """The database could not be opened at all."""


def run_query(url: str, query: str, params: Mapping[str, Any], folder: Path) -> Rows:
    """Returns a query's rows. It blocks. A SQLite file's path starts at `folder`."""
    if not url.startswith("sqlite"):
        found = _ask_server(url, query, params)
    elif address := _SQLITE.match(url):
        found = _ask_sqlite(folder / unquote(address[1]), query, params)
    else:
        raise NoDatabase("write sqlite:///app.db, or sqlite:////srv/app.db for a whole path")
    rows = [[_as_json(cell) for cell in row] for row in found]
    if len(rows) > MAX_ROWS or len(json.dumps(rows)) > MAX_RESULT_CHARACTERS:
        raise DatabaseError(
            f"its result is over {MAX_ROWS} rows or {MAX_RESULT_CHARACTERS} characters"
        )
    return rows


def _ask_sqlite(file: Path, query: str, params: Mapping[str, Any]) -> Sequence[Sequence[Any]]:
    if not file.is_file():
        raise NoDatabase(f"there is no file {file}")
    deadline = monotonic() + QUERY_SECONDS
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.execute("pragma query_only = on")
            database.set_authorizer(_refuse_other_files)
            database.set_progress_handler(lambda: monotonic() > deadline, 10_000)
            return database.execute(_with_strict_names(query), params).fetchmany(MAX_ROWS + 1)
    except (sqlite3.Error, OverflowError) as error:
        is_late = monotonic() > deadline
        raise DatabaseError(
            f"it ran for over {QUERY_SECONDS} s" if is_late else str(error)
        ) from None


def _with_strict_names(query: str) -> str:
    """Returns the query with its names in backticks.

    In double quotes, SQLite would read a mistyped column as a text, and give a wrong result.
    """

    def requoted(found: re.Match[str]) -> str:
        if not found[0].startswith('"'):
            return found[0]
        name = found[0][1:-1].replace('""', '"').replace("`", "``")
        return f"`{name}`"

    return _SQLITE_TOKEN.sub(requoted, query)


def _refuse_other_files(action: int, *_: object) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


def _ask_server(url: str, query: str, params: Mapping[str, Any]) -> Sequence[Sequence[Any]]:
    try:
        import sqlalchemy
    except ImportError:
        raise NoDatabase(f"any database but SQLite needs: {command_for_extra('sql')}") from None

    url = re.sub(r"^postgres(?:ql)?://", "postgresql+psycopg://", url)
    options = {"connect_timeout": QUERY_SECONDS} if url.startswith("postgresql+psycopg") else {}
    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args=options)
        connection = engine.connect()
    except ImportError as error:
        raise NoDatabase(f"its driver is not installed: {error}") from None
    except (sqlalchemy.exc.SQLAlchemyError, ValueError) as error:
        raise NoDatabase(_first_line(error)) from None
    # SQLAlchemy would take any other `:word`, even in quotes, for a parameter.
    escaped = re.sub(
        r"(?<![:\w\\]):(\w+)(?![:\w])",
        lambda found: found[0] if found[1] in params else f"\\{found[0]}",
        query,
    )
    try:
        with connection:  # Nothing is ever committed.
            for setting in _SESSION_SETTINGS.get(engine.dialect.name, []):
                connection.exec_driver_sql(setting)
            return connection.execute(sqlalchemy.text(escaped), params).fetchmany(MAX_ROWS + 1)
    except sqlalchemy.exc.SQLAlchemyError as error:
        raise DatabaseError(_first_line(error)) from None


def _first_line(error: Exception) -> str:
    """Returns the driver's own words, without the statement that SQLAlchemy adds."""
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0]


def _as_json(cell: Any) -> JsonValue:
    match cell:
        case None | bool() | int() | str():
            return cell
        case float() | Decimal() if isfinite(cell):
            return int(cell) if cell == int(cell) else float(cell)
        case date() | time():
            return str(cell)
        case bytes() | memoryview():
            return bytes(cell).hex()
        case list() | tuple():
            return [_as_json(item) for item in cell]
        case dict():
            return {str(key): _as_json(item) for key, item in cell.items()}
    return str(cell)
