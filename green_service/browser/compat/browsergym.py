"""BrowserGym's actions and extractors, outside its environment class.

This is the only module that uses BrowserGym's private names.
"""

import pkgutil
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

from browsergym import core
from browsergym.core import observation
from browsergym.core.action import functions
from browsergym.core.constants import BROWSERGYM_ID_ATTRIBUTE
from browsergym.utils import obs
from playwright.sync_api import Page, Playwright

from green_service.browser.engine.cdp import Json
from green_service.browser.read import markup

Send = Callable[[str, Json], Json]

MARK_SOURCE, UNMARK_SOURCE = (
    (pkgutil.get_data("browsergym.core", f"javascript/frame_{name}_elements.js") or b"").decode()
    for name in ("mark", "unmark")
)


def adopt(playwright: Playwright) -> None:
    """Some benchmarks' tasks ask BrowserGym for its Playwright, which must be ours."""
    core._set_global_playwright(playwright)
    playwright.selectors.set_test_id_attribute(BROWSERGYM_ID_ATTRIBUTE)
    # Its flattening ends by having Beautiful Soup indent the text, which is most of its time.
    obs.BeautifulSoup = lambda html, _: SimpleNamespace(prettify=lambda: markup.indented(html))


def scale_factor(page: Page) -> float:
    """How many screenshot pixels make one page pixel. A task sets it."""
    return getattr(page, "_bgym_scale_factor", 1.0)


def perform(name: str, arguments: dict[str, Any], page: Page, **provided: Any) -> Page:
    """Calls one action function, and returns the page that it left active.

    The functions read `page` and their helpers as globals, so each call gets its own.
    """
    scope = {**vars(functions), "page": page, "demo_mode": "off", "retry_with_force": True}
    scope.update(provided)
    original = getattr(functions, name)
    FunctionType(original.__code__, scope, name, original.__defaults__)(**arguments)
    active: Page = scope["page"]
    return active


def _page_speaking(send: Send) -> SimpleNamespace:
    """All that the extractors use of a page is a new CDP session."""
    session = SimpleNamespace(send=send, detach=lambda: None)
    return SimpleNamespace(context=SimpleNamespace(new_cdp_session=lambda _: session))


def extract_axtree(send: Send) -> Any:
    return observation.extract_merged_axtree(_page_speaking(send))


def extract_dom(send: Send, *, geometry: bool) -> Any:
    return observation.extract_dom_snapshot(
        _page_speaking(send), include_dom_rects=geometry, include_paint_order=geometry
    )


def element_properties(dom: Json, page: Page) -> Any:
    return observation.extract_dom_extra_properties(dom, scale_factor(page))


def axtree_text(axtree: Json) -> str:
    # Newer Chromium adds InlineTextBox rows, which only repeat their parent's text.
    return str(obs.flatten_axtree_to_str(axtree, ignored_roles=["LineBreak", "InlineTextBox"]))


def html_text(dom: Json) -> str:
    return markup.pruned(obs.flatten_dom_to_str(dom))


def draw_marks(image: Any, properties: Json) -> Any:
    return obs.overlay_som(image, properties)
