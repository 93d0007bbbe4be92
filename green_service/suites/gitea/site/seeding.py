"""Fills an empty Gitea with `world.yaml`, once, and keeps its data in the user's cache."""

import os
import secrets
import shutil
import sqlite3
from base64 import b64encode
from contextlib import closing
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import httpx
import yaml
from filelock import FileLock

from green_service.cache import cache_folder
from green_service.records.worker_messages import EnvironmentFault
from green_service.suites.gitea.site.process import SETTINGS, USER_HEADER, GiteaProcess
from green_service.suites.gitea.site.program import version_of

_WORLD = Path(__file__).with_name("world.yaml")
_ADMIN = "keeper"
_EPOCH = 1_740_990_000


@cache
def world() -> dict[str, Any]:
    """Returns the contents of `world.yaml`: the users, teams and repositories to start with."""
    return dict(yaml.safe_load(_WORLD.read_text()))


def seed_for(program: Path) -> Path:
    """Returns the folder of seeded data for this Gitea, and builds it if it is not cached.

    The folder's name hashes the files that shape the data, so editing one of them seeds again.
    """
    recipe = b"".join(path.read_bytes() for path in (_WORLD, SETTINGS, Path(__file__)))
    seed = (
        cache_folder(os.environ) / f"gitea-{version_of(program)}-{sha256(recipe).hexdigest()[:12]}"
    )
    seed.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{seed}.lock"):
        if not seed.exists():
            _build(program, seed)
    return seed


def _build(program: Path, seed: Path) -> None:
    with closing(GiteaProcess(program, seed=None)) as gitea:
        gitea.run("migrate")
        gitea.run(
            *("admin", "user", "create", "--admin", "--random-password"),
            *("--must-change-password=false", "--username", _ADMIN),
            *("--email", f"{_ADMIN}@example.com"),
        )
        gitea.start()
        with gitea.client() as http:
            _Seeder(http).fill()
        gitea.run("manager", "flush-queues")
        gitea.stop()
        _fix_dates(gitea.database)
        # The rename makes the seed appear whole, even if this process dies while it copies.
        part = seed.with_name(f"{seed.name}.part")
        shutil.rmtree(part, ignore_errors=True)
        shutil.copytree(gitea.data, part, ignore=shutil.ignore_patterns("*.sample", "tmp"))
        part.rename(seed)


def _fix_dates(database: Path) -> None:
    """Gives rows fixed dates, so that pages and sorted lists are the same on every machine."""
    with closing(sqlite3.connect(database)) as db, db:
        for table in ("user", "repository", "issue", "comment", "label"):
            db.execute(f"UPDATE {table} SET created_unix = {_EPOCH} + id * 60")
            db.execute(f"UPDATE {table} SET updated_unix = created_unix")
        db.execute("DELETE FROM action")
        db.execute("DELETE FROM notification")


class _Seeder:
    """Creates everything in `world.yaml` through Gitea's API."""

    def __init__(self, http: httpx.Client) -> None:
        self._http = http
        self._owner: str = world()["owner"]
        self._org: str = world()["organization"]["username"]

    def fill(self) -> None:
        for name, full_name in world()["users"].items():
            self._call(
                "POST /admin/users",
                by=_ADMIN,
                username=name,
                full_name=full_name,
                email=f"{name}@example.com",
                password=secrets.token_urlsafe(),
                must_change_password=False,
            )
        self._call("POST /orgs", **world()["organization"])
        for name, team in world()["teams"].items():
            self._add_team(name, **team)
        for name, repository in world()["repositories"].items():
            self._add_repository(name, repository)

    def _add_team(self, name: str, permission: str, members: list[str]) -> None:
        units = dict.fromkeys(("repo.code", "repo.issues", "repo.pulls"), permission)
        team = self._call(
            f"POST /orgs/{self._org}/teams",
            name=name,
            permission=permission,
            units_map=units,
            includes_all_repositories=True,
        )
        for member in members:
            self._call(f"PUT /teams/{team['id']}/members/{member}")

    def _add_repository(self, name: str, repository: dict[str, Any]) -> None:
        self._call(
            f"POST /orgs/{self._org}/repos",
            name=name,
            description=repository["description"],
            private=repository.get("private", False),
            auto_init=True,
            readme="Default",
        )
        path = f"/repos/{self._org}/{name}"
        for label, colour in repository.get("labels", {}).items():
            self._call(f"POST {path}/labels", name=label, color=f"#{colour}")
        for issue in repository.get("issues", []):
            self._add_issue(path, issue)
        for branch in repository.get("branches", []):
            self._add_branch(path, branch)

    def _add_issue(self, path: str, issue: dict[str, Any]) -> None:
        made = self._call(
            f"POST {path}/issues", by=issue["by"], title=issue["title"], body=issue["body"]
        )
        for comment in issue.get("comments", []):
            self._call(f"POST {path}/issues/{made['number']}/comments", **comment)
        if issue.get("closed"):
            self._call(f"PATCH {path}/issues/{made['number']}", state="closed")

    def _add_branch(self, path: str, branch: dict[str, Any]) -> None:
        self._call(
            f"POST {path}/contents/{branch['file']}",
            by=branch["by"],
            new_branch=branch["name"],
            content=b64encode(f"{branch['text']}\n".encode()).decode(),
        )
        if pull := branch.get("pull"):
            self._call(
                f"POST {path}/pulls", by=branch["by"], base="main", head=branch["name"], **pull
            )

    def _call(self, request: str, by: str | None = None, **body: object) -> Any:
        """Sends a request such as `POST /orgs` as the user `by`, or else as the owner."""
        method, path = request.split()
        response = self._http.request(
            method, f"/api/v1{path}", json=body, headers={USER_HEADER: by or self._owner}
        )
        if response.is_error:
            raise EnvironmentFault(f"Gitea could not be seeded: {request} gave {response.text}")
        return response.json() if response.content else None
