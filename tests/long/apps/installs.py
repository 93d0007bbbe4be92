"""Installs the applications, at pinned versions, into .cache/apps."""

import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from tests.support.environments import kept_environment
from tests.support.processes import ROOT

HERE = Path(__file__).parent
CACHE = ROOT / ".cache/apps"


def python_with_applications():
    """Returns the Python of an environment that holds the packages in requirements.txt."""
    CACHE.mkdir(parents=True, exist_ok=True)
    return kept_environment("apps/python", *(HERE / "requirements.txt").read_text().split())


def node_modules():
    """Returns a folder that holds the packages in pages/package.json."""
    if not shutil.which("npm"):
        raise SystemExit("The pages need npm. Install Node.js 20 or later.")
    folder = CACHE / "npm"
    folder.mkdir(parents=True, exist_ok=True)
    wanted = (HERE / "pages/package.json").read_text()
    stamp = folder / "installed.json"
    with FileLock(f"{folder}.lock"):
        if not stamp.exists() or stamp.read_text() != wanted:
            (folder / "package.json").write_text(wanted)
            flags = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
            subprocess.run(["npm", "install", *flags], cwd=folder, stdout=sys.stderr, check=True)
            stamp.write_text(wanted)
    return folder / "node_modules"
