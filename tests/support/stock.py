"""Stock BrowserGym, on the same browser binary and pages as webassay. It needs a process of its own."""

import os
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from threading import Thread

from browsergym.core import _get_global_playwright
from browsergym.core.action.highlevel import HighLevelActionSet
from browsergym.core.env import BrowserEnv
from browsergym.miniwob import ALL_MINIWOB_TASKS
from browsergym.utils.obs import flatten_axtree_to_str, flatten_dom_to_str, prune_html

from green_service.suites.miniwob import BUNDLED_URL
from green_service.workers.browsers import find_browser

CLASSES = {task.get_task_id(): task for task in ALL_MINIWOB_TASKS}
ACTIONS = HighLevelActionSet(
    ["miniwob_all"], multiaction=False, retry_with_force=True, demo_mode="off"
)


class _Pages(SimpleHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def guess_type(self, path):
        """One page names no encoding, and is garbled unless its server does."""
        return f"{super().guess_type(path)}; charset=utf-8"

    def log_message(self, *_):
        pass


def start():
    """Serves the pages under webassay's name for them, and lets no other name resolve."""
    pages = str(distribution("miniwob").locate_file("miniwob/html"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Pages, directory=pages))
    server.handle_error = lambda *_: None
    Thread(target=server.serve_forever, daemon=True).start()
    rules = (
        f"MAP miniwob.localhost 127.0.0.1:{server.server_port}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    )
    chromium, executable = _get_global_playwright().chromium, find_browser(os.environ)
    launch = chromium.launch

    # BrowserGym has no option that reaches both of the browsers that it launches.
    def launch_ours(args, **options):
        return launch(
            executable_path=executable, args=[*args, f"--host-resolver-rules={rules}"], **options
        )

    chromium.launch = launch_ours


@contextmanager
def environment(task, task_kwargs=None, **options):
    if isinstance(task, str):
        task, task_kwargs = CLASSES[task], {"base_url": BUNDLED_URL}
    env = BrowserEnv(task, task_kwargs, action_mapping=ACTIONS.to_python_code, **options)
    try:
        yield env
    finally:
        env.close()


def tree(observation):
    return flatten_axtree_to_str(
        observation["axtree_object"], ignored_roles=["LineBreak", "InlineTextBox"]
    )


def html(observation):
    return prune_html(flatten_dom_to_str(observation["dom_object"]))
