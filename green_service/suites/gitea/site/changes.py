"""Reads the rows of Gitea's database that a user can change, and lists how two readings differ."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import Any

from webassay.text import clip

Row = dict[str, Any]
Facts = dict[str, dict[int, Row]]
"""The rows of each kind, by id."""

_REPO = "(SELECT name FROM repository WHERE id = t.repo_id) AS repo"
_ISSUE = """(SELECT r.name FROM issue i JOIN repository r ON r.id = i.repo_id
    WHERE i.id = t.issue_id) AS repo, (SELECT "index" FROM issue WHERE id = t.issue_id) AS issue"""
_TEAM = "(SELECT name FROM team WHERE id = t.team_id) AS team"


def _user(column: str) -> str:
    return f"(SELECT name FROM user WHERE id = t.{column}) AS user"


# Each kind's table and columns. Counters, dates, feeds and read marks change as a side effect of
# other things, even of browsing, so they are left out.
_KINDS = {
    "repository": (
        "repository",
        "name AS repo, name, owner_name AS owner, description, website, default_branch,"
        "is_private AS private, is_archived AS archived, is_template AS template, topics",
    ),
    "issue": (
        "issue",
        f'{_REPO}, "index" AS issue, name AS title, content AS body, is_pull AS pull,'
        "is_closed AS closed, is_locked AS locked, deadline_unix AS due, ref,"
        "(SELECT name FROM milestone WHERE id = t.milestone_id) AS milestone",
    ),
    "pull": ("pull_request", f"{_ISSUE}, head_branch AS head, base_branch AS base, has_merged AS merged"),
    "comment": (
        "(SELECT * FROM comment WHERE type IN (0, 21, 22))",  # the rest are a timeline's events
        f"{_ISSUE}, {_user('poster_id')}, content AS body",
    ),
    "label": ("label", f"{_REPO}, name AS label, name, color, description, archived_unix > 0 AS archived"),
    "issue_label": ("issue_label", f"{_ISSUE}, (SELECT name FROM label WHERE id = t.label_id) AS label"),
    "assignee": ("issue_assignees", f"{_ISSUE}, {_user('assignee_id')}"),
    "milestone": (
        "milestone",
        f"{_REPO}, name, content AS body, is_closed AS closed,"
        "date(nullif(deadline_unix, 0), 'unixepoch') AS due",
    ),
    "branch": (
        "(SELECT * FROM branch WHERE NOT is_deleted)",
        f'{_REPO}, name AS branch, name, commit_id AS "commit"',
    ),
    "release": ("release", f"{_REPO}, tag_name AS tag, title, note AS body, is_draft AS draft"),
    "collaborator": (
        "collaboration",
        f"{_REPO}, {_user('user_id')},"
        "CASE mode WHEN 1 THEN 'read' WHEN 2 THEN 'write' ELSE 'admin' END AS access",
    ),
    "team": ("team", "name AS team, name, description, authorize, includes_all_repositories"),
    "team_member": ("team_user", f"{_TEAM}, {_user('uid')}"),
    "team_repository": ("team_repo", f"{_TEAM}, {_REPO}"),
    "member": ("org_user", f"{_user('uid')}, is_public AS public"),
    "account": (
        "user",
        "name AS user, name, full_name, email, description, website, location, visibility",
    ),
}  # fmt: skip
# Only a digest is kept of these tables' rows, since some hold credentials.
_OTHER_TABLES = (
    *("access_token", "public_key", "gpg_key", "deploy_key", "two_factor", "email_address"),
    *("protected_branch", "protected_tag", "repo_unit", "repo_transfer", "team_unit"),
    *("star", "follow", "user_blocking", "reaction", "review", "attachment", "project"),
    *("project_issue", "issue_dependency", "issue_pin", "issue_watch", "pull_auto_merge"),
)
_PLACE_FIELDS = ("repo", "issue", "label", "branch", "team", "user")
"""The fields that say where a row belongs. They are not compared: a rename is its own change."""
_FLAGS = {
    "private", "archived", "template", "pull", "closed", "locked", "merged", "draft", "public",
}  # fmt: skip
"""The fields that SQLite stores as 0 or 1, and that are read as booleans."""


def read_facts(database: Path) -> Facts:
    """Returns a reading of the database, which may be in use by a running Gitea."""
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=20)) as db:
        db.row_factory = sqlite3.Row
        db.execute("BEGIN")  # so that every table is read as of one moment
        facts = {}
        for kind, (table, columns) in _KINDS.items():
            rows = db.execute(f"SELECT id, {columns} FROM {table} t")
            facts[kind] = {row["id"]: _as_fact(row) for row in rows}
        return facts | {table: _digests(db, table) for table in _OTHER_TABLES}


def _as_fact(row: sqlite3.Row) -> Row:
    return {k: bool(v) if k in _FLAGS else v for k, v in dict(row).items() if k != "id"}


def _digests(db: sqlite3.Connection, table: str) -> dict[int, Row]:
    """Returns, for each of a table's rows, where it belongs and a hash of its content."""
    names = [column["name"] for column in db.execute(f"PRAGMA table_info({table})")]
    if not names:  # Another version of Gitea may lack the table.
        return {}
    if "issue_id" in names:
        place = _ISSUE
    elif "repo_id" in names:
        place = _REPO
    else:
        place = "NULL"
    compared = [name for name in names if not name.endswith(("_unix", "_count"))]
    digests = {}
    for row in db.execute(f"SELECT *, {place} FROM {table} t"):
        digest = sha256(repr([row[name] for name in compared]).encode()).hexdigest()[:12]
        digests[row["id"]] = _place_of(dict(row)) | {"digest": digest}
    return digests


def _place_of(row: Row) -> Row:
    return {key: value for key, value in row.items() if key in _PLACE_FIELDS}


def differences(before: Facts, after: Facts) -> list[Row]:
    """Returns the changes between two readings. Each has an `action`, such as `add_label`.

    Rows that were removed along with their repository or issue are not listed.
    """
    found = [
        change for kind in before for change in _changes_of_kind(kind, before[kind], after[kind])
    ]
    repos = {c["repo"] for c in found if c["action"] == "remove_repository"}
    issues = {(c["repo"], c["issue"]) for c in found if c["action"] == "remove_issue"}

    def is_implied(change: Row) -> bool:
        action, repo = change["action"], change.get("repo")
        if not action.startswith("remove_") or action == "remove_repository":
            return False
        return repo in repos or (action != "remove_issue" and (repo, change.get("issue")) in issues)

    return [
        {key: clip(v, 2000) if isinstance(v, str) else v for key, v in change.items()}
        for change in found
        if not is_implied(change)
    ]


def _changes_of_kind(kind: str, before: dict[int, Row], after: dict[int, Row]) -> Iterator[Row]:
    # A row that is taken away and put back has a new id, and is no change.
    gone = [row for id, row in before.items() if id not in after]
    new = [row for id, row in after.items() if id not in before]
    yield from ({"action": f"remove_{kind}", **row} for row in gone if row not in new)
    yield from ({"action": f"add_{kind}", **row} for row in new if row not in gone)
    for id in sorted(before.keys() & after.keys()):
        place = _place_of(before[id])
        for field, value in after[id].items():
            if field not in _PLACE_FIELDS and value != before[id][field]:
                yield {"action": f"edit_{kind}", **place, field: value, "field": field}
