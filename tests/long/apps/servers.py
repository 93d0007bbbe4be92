"""Serves each application on loopback, with its outside calls off and its data fresh.

Each server is a context manager. It takes an empty folder for all that the application writes, and
yields the values for the `{{name}}` placeholders in the application's task file.
"""

import json
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import httpx

from tests.long.apps.installs import HERE, node_modules, python_with_applications
from tests.support.processes import environment, eventually, free_port, started

HOST = "127.0.0.1"
START_SECONDS = 300


@contextmanager
def django_admin(folder):
    command = [python_with_applications(), "-m", "django"]
    variables = {
        "PYTHONPATH": HERE / "django_site",
        "DJANGO_SETTINGS_MODULE": "library.settings",
    }
    for step in (["migrate", "--run-syncdb"], ["shell", "--command", "import library.seed"]):
        subprocess.run(
            [*command, *step, "--verbosity=0"], cwd=folder, env=environment(**variables), check=True
        )
    port = free_port()
    command += ["runserver", "--noreload", f"{HOST}:{port}"]
    with _listening(command, port, folder, variables) as base:
        yield {"base": base}


@contextmanager
def streamlit(folder):
    port = free_port()
    command = [
        *(python_with_applications(), "-m", "streamlit", "run", HERE / "streamlit_site.py"),
        # With no address, Streamlit asks an outside service for the machine's public one.
        f"--server.address={HOST}",
        f"--server.port={port}",
        "--server.headless=true",
        "--server.fileWatcherType=none",
        "--browser.gatherUsageStats=false",
        "--client.toolbarMode=viewer",
    ]
    with _listening(command, port, folder, {"HOME": folder}) as base:
        yield {"base": base}


@contextmanager
def jupyterlab(folder):
    shutil.copytree(HERE / "workspace", folder / "workspace")
    # Without this, JupyterLab opens with a question about fetching its news.
    settings = folder / "settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps({"fetchNews": "false", "checkForUpdates": False}))
    port = free_port()
    command = [
        *(python_with_applications(), "-m", "jupyterlab", "--no-browser", "--allow-root"),
        f"--ServerApp.ip={HOST}",
        f"--ServerApp.port={port}",
        "--ServerApp.port_retries=0",
        f"--ServerApp.root_dir={folder / 'workspace'}",
        "--ServerApp.terminals_enabled=False",
        f"--LabApp.user_settings_dir={folder / 'settings'}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    # The server runs any code that it is sent, so other users of the machine must be kept out.
    token = secrets.token_hex(16)
    with _listening(command, port, folder, {"HOME": folder, "JUPYTER_TOKEN": token}) as base:
        yield {"base": base, "token": token}


@contextmanager
def bundled_page(script, folder, *, workers=(), assets=None):
    """Serves pages/index.html with one script of that folder, and the libraries that it imports.

    `workers` are further scripts to bundle. `assets` is a folder in node_modules to serve as it is.
    """
    modules = node_modules()
    entries = [f"page={HERE / 'pages' / script}"]
    entries += [f"{name}={modules / path}" for name, path in dict(workers).items()]
    options = ["--bundle", "--minify", "--jsx=automatic", "--loader:.ttf=file", "--log-level=error"]
    subprocess.run(
        [modules / ".bin/esbuild", *entries, *options, f"--outdir={folder}"],
        env=environment(NODE_PATH=modules),
        check=True,
    )
    shutil.copy(HERE / "pages/index.html", folder)
    if assets:
        (folder / "assets").symlink_to(modules / assets)
    port = free_port()
    command = [sys.executable, "-m", "http.server", "--bind", HOST, port]
    with _listening(command, port, folder, {}) as base:
        yield {"base": base}


SERVERS = {
    "django": django_admin,
    "streamlit": streamlit,
    "jupyterlab": jupyterlab,
    "mui": partial(bundled_page, "mui.jsx"),
    "antd": partial(bundled_page, "antd.jsx"),
    "quill": partial(bundled_page, "quill.js"),
    "monaco": partial(
        bundled_page,
        "monaco.js",
        workers={
            "editor.worker": "monaco-editor/esm/vs/editor/editor.worker.js",
            "ts.worker": "monaco-editor/esm/vs/language/typescript/ts.worker.js",
        },
    ),
    "sortable": partial(bundled_page, "sortable.js"),
    "shoelace": partial(bundled_page, "shoelace.js", assets="@shoelace-style/shoelace/dist/assets"),
}


@contextmanager
def _listening(command, port, folder, variables):
    """Runs a server until the block ends, and yields its address once it answers."""
    base = f"http://{HOST}:{port}"
    with started(command=list(map(str, command)), cwd=folder, env=variables) as server:

        def answers():
            assert server.process.poll() is None, f"The server has ended:\n{server.log}"
            try:
                httpx.get(base, trust_env=False)
            except httpx.TransportError:
                return False
            return True

        eventually(answers, START_SECONDS)
        yield base
