"""Keeps track of an episode's pages, and of the dialogs and downloads that they raise."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from playwright.sync_api import BrowserContext, Dialog, Download, Error, Page
from playwright.sync_api import TimeoutError as TimedOut

from green_service.browser.compat import fibers
from green_service.browser.engine.cdp import CdpConnection, CdpError
from green_service.browser.engine.tab import REQUEST_MS, Tab
from green_service.records.task import Engine

ERROR_PAGE = "chrome-error:"
"""How the address of the page that Chromium shows for a failed request begins."""
MAX_TABS = 20
MAX_DOWNLOADS = 50
MAX_DOWNLOAD_BYTES = 50_000_000


class Tabs:
    """The pages of one context, of which one is active."""

    def __init__(self, context: BrowserContext, cdp: CdpConnection, engine: Engine) -> None:
        self._context = context
        self._engine = engine
        self._preparations: list[Callable[[Tab], None]] = []
        self._cdp = cdp
        self._headers: dict[str, str] = {}
        self._origins: list[str] = []
        self._tabs: dict[Page, Tab] = {}
        self._recent: list[Page] = []
        """The pages, with the one most recently opened or focused last."""
        self._page_opened = asyncio.Event()
        self._saving: list[asyncio.Future[tuple[str, bytes]]] = []
        self._download_count = 0
        self._download_names: set[str] = set()
        self.download_began = asyncio.Event()
        self.downloaded: dict[str, Path] = {}
        """Where each download lies until the context closes, by name."""
        self._attaching = 0
        self.dialog: Dialog | None = None
        self.dialog_opened = asyncio.Event()
        self.dialogs_seen = 0
        self.driven = False
        """Whether a CDP client has connected."""
        self.hides_dialogs = False
        """Whether dialogs are answered as Playwright answers them under BrowserGym."""
        self.unattended: Literal["accept", "dismiss"] | None = "accept"
        """What is done with a dialog while the agent cannot be asked, as in the set-up."""
        context.on("page", self._on_page)
        context.on("dialog", self._on_dialog)

    @property
    def active(self) -> Tab:
        """The open page that was most recently opened or focused. With none, one is opened."""
        self._recent = [page for page in self._recent if not page.is_closed()]
        page = self._recent[-1] if self._recent else self._context.new_page()
        return self._tab_of(page)

    @property
    def pages(self) -> list[Page]:
        return self._context.pages

    @property
    def attached(self) -> list[Tab]:
        """The open pages that have a DevTools session so far."""
        return [tab for page, tab in self._tabs.items() if not page.is_closed()]

    @property
    def is_attaching(self) -> bool:
        """Whether a new page has yet to answer our first commands."""
        return self._attaching > 0

    @property
    def shown(self) -> Tab | None:
        """The active page for a watcher. Unlike `active`, this never opens or attaches to one."""
        return self._tabs.get(self._recent[-1]) if self._recent else None

    @property
    def crashed(self) -> bool:
        return any(tab.crashed for tab in self._tabs.values())

    def send_headers(self, headers: dict[str, str], origins: list[str]) -> None:
        """Makes every page send the headers with its requests to these origins."""
        tab = self.active  # First, since attaching to a page would add the headers as well.
        self._headers = headers
        self._origins = origins
        self._add_headers(tab)

    def prepare_each(self, prepare: Callable[[Tab], None]) -> None:
        """Calls the function with each page's Tab, now and whenever another is attached."""
        self._preparations.append(prepare)
        for tab in self.attached:
            prepare(tab)

    def reset(self) -> None:
        """Drops what an episode has set, for a context that has had one page and no dialog."""
        self._preparations.clear()
        self.hides_dialogs = False
        self.unattended = "accept"

    def activate(self, page: Page) -> None:
        """Makes the page the active one."""
        self._recent = [*(other for other in self._recent if other is not page), page]

    def focus(self, target_id: str) -> None:
        """Makes the page with this DevTools id the active one."""
        for page in self.pages:
            if self._tab_of(page).main_frame_id == target_id:
                self.activate(page)

    def settle(self, acted_on: Tab, paints: int) -> None:
        """Waits for the page that was acted on, and then for any page that took its place."""
        with suppress(CdpError, Error):  # It may close itself at any moment.
            acted_on.settle(paints)
        if acted_on.asked_for_popup and not self._page_opened.is_set():
            fibers.wait_for_event(self._page_opened, REQUEST_MS / 1000)
        acted_on.asked_for_popup = False
        self._page_opened.clear()
        with suppress(CdpError, Error):  # A new page may close too, or be slow to load.
            known = self.attached
            tab = self.active
            if tab is not acted_on:
                tab.page.wait_for_load_state("domcontentloaded", timeout=REQUEST_MS)
                if self._engine == "native" and tab not in known and tab.page.url != "about:blank":
                    # Only Playwright has seen the requests that it made before we attached.
                    with suppress(TimedOut):
                        tab.page.wait_for_load_state("networkidle", timeout=REQUEST_MS)
                tab.settle()

    def answer_dialog(self, *, accept: bool, text: str | None = None) -> None:
        """Accepts or dismisses the open dialog, if there is one."""
        dialog = self.forget_dialog()
        if dialog and accept:
            dialog.accept(text or dialog.default_value)
        elif dialog:
            dialog.dismiss()

    def forget_dialog(self) -> Dialog | None:
        """Stops treating the dialog as open, without answering it, and returns it."""
        dialog = self.dialog
        self.dialog = None
        self.dialog_opened.clear()
        return dialog

    def take_downloads(self) -> dict[str, bytes]:
        """Returns the files that have arrived, by name. A slow one shows at a later step."""
        saving = list(self._saving)
        fibers.wait_all(saving, REQUEST_MS / 1000)
        done = [saved for saved in saving if saved.done()]
        self._saving = [saved for saved in self._saving if saved not in done]
        return dict(saved.result() for saved in done if not saved.exception())

    def _tab_of(self, page: Page) -> Tab:
        if page not in self._tabs:
            self._attaching += 1
            try:
                tab = Tab(page, self._cdp, self._engine)
            finally:
                self._attaching -= 1
            self._tabs = {known: t for known, t in self._tabs.items() if not known.is_closed()}
            if page not in self._tabs:  # Another fiber may have attached to it meanwhile.
                self._tabs[page] = tab
                for prepare in self._preparations:
                    prepare(tab)
                self._add_headers(tab)
        return self._tabs[page]

    def _add_headers(self, tab: Tab) -> None:
        if self._headers and self._origins:
            tab.add_headers(self._headers, self._origins)
            # A popup's first request has left by now, without them.
            prefixes = [f"{origin}/" for origin in self._origins]
            if tab.page.url.startswith((ERROR_PAGE, *prefixes)):
                tab.page.reload(wait_until="domcontentloaded")

    def _on_page(self, page: Page) -> None:
        if len(self._context.pages) > MAX_TABS:
            fibers.spawn(page.close)
            return
        page.on("download", self._on_download)

        def on_navigated(_: object = None) -> None:
            if page.url and page not in self._recent:  # With no address, it has no document yet.
                self.activate(page)
                self._page_opened.set()

        page.on("framenavigated", on_navigated)
        on_navigated()

    def _on_dialog(self, dialog: Dialog) -> None:
        if self.hides_dialogs:
            fibers.spawn(dialog.accept if dialog.type == "beforeunload" else dialog.dismiss)
            return
        if self.driven and not self.unattended:
            # The CDP client answers dialogs itself, so it has answered the last one.
            self.forget_dialog()
        if self.unattended or self.dialog:  # The agent can answer only one at a time.
            fibers.spawn(dialog.accept if self.unattended == "accept" else dialog.dismiss)
            return
        self.dialog = dialog
        self.dialogs_seen += 1
        self.dialog_opened.set()

    def _on_download(self, download: Download) -> None:
        self._download_count += 1
        if self._download_count > MAX_DOWNLOADS:
            fibers.spawn(download.cancel)
        else:
            name = self._name_for(download)
            self._saving.append(fibers.spawn(self._save_download, download, name))
            self.download_began.set()
        if not download.page.url:  # A popup led to a file. A real browser closes such a popup.
            download.page.close()
            self._page_opened.set()

    def _name_for(self, download: Download) -> str:
        """Returns its own name. The native engine numbers one that is taken, as a browser does."""
        name = download.suggested_filename
        given = Path(name)
        number = 0
        while self._engine == "native" and name in self._download_names:
            number += 1
            name = f"{given.stem} ({number}){given.suffix}"
        self._download_names.add(name)
        return name

    def _save_download(self, download: Download, name: str) -> tuple[str, bytes]:
        file = Path(download.path())
        is_kept = file.stat().st_size <= MAX_DOWNLOAD_BYTES
        if not is_kept:
            name = f"{name} [cut: over {MAX_DOWNLOAD_BYTES} bytes, not kept]"
        self.downloaded[name] = file
        return name, file.read_bytes() if is_kept else b""
