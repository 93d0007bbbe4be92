"""Launches the one browser that a worker keeps for all of its episodes."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

import psutil
from playwright.sync_api import BrowserContext, Error, ViewportSize

from green_service.browser.act.clipboard import Clipboard
from green_service.browser.compat import browsergym, fibers
from green_service.browser.engine import cdp
from green_service.browser.engine.gateway import Gateway
from green_service.browser.engine.site_server import SiteServer
from green_service.browser.launching import launch
from green_service.browser.scripts import script
from green_service.records.worker_messages import EnvironmentFault
from webassay.processes import kill_trees
from webassay.proxies import Proxies
from webassay.text import clip

PATH_ENGINE = "webassay_path"
"""The kind of selector by which Playwright is led to an element that has no id in the page."""

_DISABLED_FEATURES = [
    # These would change what a page shows, or where an address leads.
    *("OverlayScrollbars", "ExtendedOverlayScrollbars", "IsolateSandboxedIframes", "PaintHolding"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "Translate"),
    # This aborts some cross-origin redirects while we add a task's headers to its requests.
    "AvoidCorsURLLoaderRestartOnRedirect",
    # These make a new frame host for each document, which costs a tenth of a short episode.
    *("RenderDocument", "ProactivelySwapBrowsingInstance"),
    # These call out by themselves.
    *("MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying"),
    *("AimEnabled", "PreconnectToSearch"),
]
_SWITCHES = [
    # Pages cannot reach this port: all their connections go through a gateway.
    # Chromium takes one dash as well as two. Given two, Playwright 1.44 waits for the port even
    # after the browser has exited, as it does where its sandbox cannot run.
    "-remote-debugging-port=0",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    # Chromium 156 can crash a page as it collects the objects that our scripts leave behind.
    "--js-flags=--no-reclaim-unmodified-wrappers",
    # BrowserGym's extractors see only the frames that share the page's process.
    "--disable-site-isolation-trials",
    # This replaces Playwright's own list, as BrowserGym's switch does.
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
]
# The browser runs other people's pages, so it does not inherit our keys.
_INHERITED = ("PATH", "HOME", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY")
_INHERITED_PREFIXES = ("XDG_", "FONTCONFIG_", "LD_", "DYLD_")
# Without it, Chromium calls a file "download" if its name is not ASCII.
_LOCALE: dict[str, str | float | bool] = {"LC_CTYPE": "C.UTF-8"}


class Chromium:
    """A running browser, with the DevTools connection and clipboard that its episodes share."""

    def __init__(
        self,
        executable: str,
        scratch: Path,
        environ: Mapping[str, str],
        on_exit: Callable[[], None],
        *,
        headed: bool,
    ) -> None:
        """Launches the browser. Raises EnvironmentFault, with the cure, if it does not start.

        `on_exit` is called when the browser or Playwright dies.
        """
        self._proxies = Proxies.from_environment(environ)
        with _checking_that_it_runs(executable):
            playwright = fibers.start(on_exit)
        browsergym.use_playwright(playwright)
        playwright.selectors.register(PATH_ENGINE, script("native/by_path"), content_script=True)
        self._site_server = fibers.wait(SiteServer().start())
        # Chromium's own background calls go to a gateway that allows nothing.
        closed_gateway = self.new_gateway()
        try:
            self._browser, self.is_sandboxed = launch(
                playwright.chromium,
                executable_path=executable,
                headless=not headed,
                args=_SWITCHES,
                ignore_default_args=["--hide-scrollbars"],
                proxy={"server": closed_gateway.url},
                env={
                    name: value
                    for name, value in environ.items()
                    if name in _INHERITED or name.startswith(_INHERITED_PREFIXES)
                }
                | _LOCALE,
            )
        except Error as error:
            # What the browser itself printed, such as a missing library, is what helps.
            printed = re.findall(r"\[err\] (.+)", error.message)
            reason = printed[-1] if printed else error.message.partition("\n")[0]
            raise _does_not_start(executable, reason) from None
        self.clipboard = Clipboard(self._browser.new_context)
        self.devtools_url = _devtools_url(executable, scratch)
        self.cdp = cdp.CdpConnection(fibers.wait(cdp.open_socket(self.devtools_url)))
        self.cdp.closed.add_done_callback(lambda _: on_exit())

    @property
    def version(self) -> str:
        return self._browser.version

    def ping(self) -> None:
        """Waits for the browser to answer. Raises CdpError if it is gone."""
        fibers.wait(self.cdp.send("Browser.getVersion"))

    def new_gateway(self) -> Gateway:
        """Starts a gateway that allows nothing so far."""
        return fibers.wait(Gateway(self._site_server, self._proxies).start())

    def new_context(
        self, gateway: Gateway, viewport: ViewportSize, **options: Any
    ) -> BrowserContext:
        """Returns a fresh context, whose every connection goes through the gateway."""
        # Fixed unless the task chooses, so that a score does not depend on the host.
        options = {"locale": "en-US", "timezone_id": "UTC"} | options
        return self._browser.new_context(
            viewport=viewport, proxy={"server": gateway.url}, **options
        )


@contextmanager
def _checking_that_it_runs(executable: str) -> Iterator[None]:
    """Runs the browser with `--version` during the block, and raises if that has failed.

    Playwright would wait for minutes on a program that exits at once, as on a missing library.
    """
    try:
        trial = subprocess.Popen([executable, "--version"], stdout=DEVNULL, stderr=PIPE, text=True)
    except OSError as error:
        raise _does_not_start(executable, f"{error.strerror}.") from None
    with trial:
        yield
        status = trial.poll()
        if status is None:
            kill_trees([psutil.Process(trial.pid)])
        elif status != 0:
            printed = trial.communicate()[1].strip().partition("\n")[0]
            raise _does_not_start(executable, printed or f"it exits with status {status}.")


def _devtools_url(executable: str, scratch: Path) -> str:
    """Waits for the browser's DevTools address, and returns it.

    Chromium writes its port into its profile, which Playwright makes in the scratch folder.
    """
    for _ in range(500):
        for file in scratch.glob("*/DevToolsActivePort"):
            lines = file.read_text().split()  # The port and the path, once both are written.
            if len(lines) == 2:
                return f"ws://127.0.0.1:{lines[0]}{lines[1]}"
        time.sleep(0.01)
    raise _does_not_start(executable, "it opened no DevTools port, which a policy may forbid.")


def _does_not_start(executable: str, reason: str) -> EnvironmentFault:
    return EnvironmentFault(
        f"The browser {executable} does not start: {clip(reason, 500)} "
        "Set WEBASSAY_BROWSER to a Chromium that does, or leave that unset and run: "
        "webassay doctor --install-browser"
    )
