"""Plays tasks on real applications with each engine, and prints the results side by side.

    make test-apps                                # fails unless the native engine passes every task
    make test-apps APPS="mui quill" ENGINE=native
    make serve-apps APPS=django                   # serves, and prints the task file's path

The first run installs the applications into .cache/apps, which needs npm and about 1.5 GB. The
oracle plays each task's solution through the installed `webassay run`, and the runs are kept in
results/apps. With ENGINE=browsergym, failed tasks are only reported. A request that an application
makes to any other address is refused, and fails the command on either engine.

    requirements.txt, pages/package.json     the pinned versions
    servers.py                               how each application is started
    tasks/NAME.yaml                          its tasks; the attachments lie beside them
    django_site/, streamlit_site.py          what Django and Streamlit serve
    workspace/                               JupyterLab's files, a folder for each task
    pages/                                   a script for each JavaScript library

Django and JupyterLab keep what a task changes. Each engine therefore gets new servers with new
data, and no two tasks change the same record or file. To play one of their tasks a second time by
hand, start `make serve-apps` again.

A solution names each element by its row in the accessibility tree, and is what a sensible agent
would do. It has no waits, selectors or coordinates, and it does not steer around an engine's
faults. Checks read state that the application wrote: our pages show theirs in `#state`. After you
change a task or a version, serve it and see that `webassay run FILE --agent noop` passes nothing.
"""

import argparse
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import yaml
from rich.console import Console
from rich.table import Table

from tests.long.apps.installs import HERE
from tests.long.apps.servers import SERVERS
from tests.support.processes import ROOT, result_of

ENGINES = ("native", "browsergym")
RESULTS = ROOT / "results/apps"
RUN_SECONDS = 3600


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("apps", nargs="*", help=f"any of {', '.join(SERVERS)}; by default all")
    parser.add_argument("--engine", choices=ENGINES, help="by default both")
    parser.add_argument("--serve", action="store_true", help="serve until Ctrl+C, and play nothing")
    options = parser.parse_args()
    if unknown := [app for app in options.apps if app not in SERVERS]:
        parser.error(f"No application is named {unknown[0]!r}. Choose from: {', '.join(SERVERS)}.")
    apps = [app for app in SERVERS if app in options.apps or not options.apps]
    # The servers are stopped on the way out, which SIGTERM would otherwise skip.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    if options.serve:
        with served(apps) as task_file, suppress(KeyboardInterrupt):
            print(task_file, flush=True)
            signal.pause()
        return 0

    engines = [options.engine] if options.engine else ENGINES
    episodes = {engine: play(apps, engine) for engine in engines}
    return report(apps, episodes)


@contextmanager
def served(apps):
    """Serves the applications with fresh data, and yields one file that holds all their tasks."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="webassay-apps-")))
        tasks = []
        for app in apps:
            print(f"Starting {app}", file=sys.stderr)
            (folder / app).mkdir()
            values = stack.enter_context(SERVERS[app](folder / app))
            tasks += read_tasks(app, values)
        shutil.copytree(HERE / "tasks/attachments", folder / "attachments")
        task_file = folder / "apps.yaml"
        task_file.write_text(yaml.safe_dump(tasks, sort_keys=False))
        yield task_file


def read_tasks(app, values):
    """Returns an application's tasks, with the placeholders filled in and only its own site allowed."""
    text = (HERE / f"tasks/{app}.yaml").read_text()
    for name, value in values.items():
        text = text.replace("{{" + name + "}}", value)
    content = yaml.safe_load(text)
    shared = {"tags": [app], "allowed_origins": []} | content.get("defaults", {})
    return [shared | task for task in content["tasks"]]


def play(apps, engine):
    """Returns the episodes of one run of the oracle."""
    with served(apps) as task_file:
        print(f"Playing on {engine}", file=sys.stderr)
        flags = ["--agent", "oracle", "--engine", engine, "--concurrency", 2, "--out", RESULTS]
        result = result_of("run", task_file, *flags, timeout=RUN_SECONDS)
    print(f"The run is in {RESULTS / result['run_id']}", file=sys.stderr)
    return result["episodes"]


def report(apps, episodes):
    """Prints the table and the reason for each failure. Returns the command's exit status."""
    table = Table("Application", *episodes)
    for app in apps:
        table.add_row(app, *(score(played, f"{app}.") for played in episodes.values()))
    table.add_section()
    table.add_row("all", *(score(played) for played in episodes.values()))
    Console().print(table)

    status = 0
    for engine, played in episodes.items():
        for episode in played:
            label = f"{engine}: {episode['task_name']}"
            if not episode["success"]:
                print(f"{label}: {episode['outcome']}: {reason(episode)}")
                if engine == "native":
                    status = 1
            if refused := episode["details"]["blocked_requests"]:
                print(f"{label}: the application tried to reach {', '.join(refused)}")
                status = 1
    return status


def score(episodes, prefix=""):
    """Returns how many passed, such as `4/5`, of the tasks whose ids start with the prefix."""
    passes = [episode["success"] for episode in episodes if episode["task_name"].startswith(prefix)]
    return f"{sum(passes)}/{len(passes)}"


def reason(episode):
    """Returns why an episode did not pass, on one line."""
    verdicts = episode["details"]["verdicts"]
    unmet = [verdict["reason"] for verdict in verdicts if not verdict["passed"]]
    return " ".join((episode["error"] or "; ".join(unmet)).split())


if __name__ == "__main__":
    sys.exit(main())
