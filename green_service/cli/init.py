"""`webassay init`, which writes a small project that works as it stands."""

import json
import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from webassay.errors import InputError
from webassay.installation import own_distribution
from webassay.redaction import without_credentials

_TEMPLATES = Path(__file__).with_name("starter")
_WORKFLOW = ".github/workflows/webassay.yml"
_FILES = {
    "index.html": "a page with a guest list",
    "app.py": "its server, with an API and a reset",
    "tasks.yaml": "eight tasks, graded by asking that API",
    "agent.py": "an agent that passes them",
    "gate.sh": "fails if the score is worse than at an earlier commit",
    _WORKFLOW: "runs the gate on each pull request",
}
_SOURCE_VARIABLE = "${{ vars.WEBASSAY_SOURCE }}"


def init(
    folder: Annotated[
        Path, typer.Argument(help="Where to write it. No file is replaced.")
    ] = Path(),
) -> None:
    """Write a small project: a page, tasks, an agent and a CI workflow."""
    texts = {name: _template(name) for name in _FILES}
    source = _git_source()
    if source:
        texts[_WORKFLOW] = texts[_WORKFLOW].replace(_SOURCE_VARIABLE, json.dumps(source))
    try:
        _write(folder, texts)
        ignores_results = _write_gitignore(folder)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from None

    for name, purpose in _FILES.items():
        print(f"{name:32}{purpose}")
    print("\nStart the server, and score the agent:\n")
    if folder != Path():
        print(f"  cd {shlex.quote(str(folder))}")
    print("  python3 app.py &\n  webassay run tasks.yaml --agent agent.py:act")
    if not ignores_results:
        print("\nYour .gitignore was left as it is. It should list results/ and .env.")
    if repository := _repository_above(folder.resolve()):
        subfolder = folder.resolve().relative_to(repository)
        print(
            f"\nGitHub reads workflows only at the top of a repository. Move webassay.yml to\n"
            f"{repository / _WORKFLOW},\n"
            f"and in it write {subfolder}/gate.sh and {subfolder}/results/gate."
        )
    if not source:
        print(
            "\nThe workflow has to install webassay. Set your GitHub repository's variable "
            "WEBASSAY_SOURCE\nto git+ and the address that you cloned webassay from."
        )


def _template(name: str) -> str:
    return (_TEMPLATES / Path(name).name).read_text(encoding="utf-8")


def _write(folder: Path, texts: dict[str, str]) -> None:
    """Writes the files, unless one of them is already there."""
    if taken := [name for name in texts if os.path.lexists(folder / name)]:
        raise InputError(
            f"{folder.resolve()} already has {', '.join(taken)}, so nothing was written. "
            "Name a new folder: webassay init FOLDER"
        )
    (folder / _WORKFLOW).parent.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def _write_gitignore(folder: Path) -> bool:
    """Writes .gitignore, and returns True, unless the folder has its own."""
    if os.path.lexists(folder / ".gitignore"):
        return False
    (folder / ".gitignore").write_text("__pycache__/\n.env\nresults/\n", encoding="utf-8")
    return True


def _repository_above(folder: Path) -> Path | None:
    """Returns the top of the git repository of which this is a subfolder, if it is one."""
    if (folder / ".git").exists():
        return None
    return next((parent for parent in folder.parents if (parent / ".git").exists()), None)


def _git_source() -> str | None:
    """Returns the address and commit that webassay was installed from, if CI could use them."""
    origin = json.loads(own_distribution().read_text("direct_url.json") or "{}")
    if "vcs_info" not in origin or not origin["url"].startswith("https://"):
        return None
    return f"git+{without_credentials(origin['url'])}@{origin['vcs_info']['commit_id']}"
