"""Calls BrowserGym's actions and extractors without its environment class."""

from collections.abc import Callable, Collection
from functools import partial
from importlib.resources import files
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
from green_service.browser.scripts import script

Send = Callable[[str, Json], Json]
UNPRINTED_PROPERTIES = frozenset(obs.IGNORED_AXTREE_PROPERTIES)


def _wrap_script(name: str) -> str:
    """Returns our script of that name, with BrowserGym's own inside it."""
    ours = files(__package__).joinpath(f"{name}.js").read_text("utf-8")
    theirs = files(core).joinpath(f"javascript/frame_{name}_elements.js").read_text("utf-8")
    return ours.replace("BROWSERGYM_SCRIPT", theirs)


MARK_SCRIPT = _wrap_script("mark")
UNMARK_SCRIPT = _wrap_script("unmark").replace("FACTS_SCRIPT", script("facts"))


def use_playwright(playwright: Playwright) -> None:
    """Makes BrowserGym use our Playwright, which some tasks ask it for, and our HTML printer."""
    core._set_global_playwright(playwright)
    playwright.selectors.set_test_id_attribute(BROWSERGYM_ID_ATTRIBUTE)
    # BrowserGym's flattening ends by having Beautiful Soup indent the text, which is most of its time.
    obs.BeautifulSoup = lambda html, _: SimpleNamespace(prettify=lambda: markup.indented(html))


def scale_factor(page: Page) -> float:
    """Returns how many screenshot pixels make one page pixel. A task sets it."""
    return getattr(page, "_bgym_scale_factor", 1.0)


def perform(
    name: str,
    arguments: dict[str, Any],
    page: Page,
    locate: Callable[[str], object],
    say: Callable[[str, str], None],
) -> Page:
    """Calls one of BrowserGym's action functions, and returns the page that it left active.

    `locate` finds the element with an id, and `say` adds a role's message to the chat. The
    functions read `page` and their helpers as globals, so each call gets its own globals.
    """
    scope = vars(functions) | {
        "page": page,
        "demo_mode": "off",
        "retry_with_force": True,
        "get_elem_by_bid": lambda _page, bid, _scroll=False: locate(bid),
        "send_message_to_user": partial(say, "assistant"),
        "report_infeasible_instructions": partial(say, "infeasible"),
    }
    original = getattr(functions, name)
    FunctionType(original.__code__, scope, name, original.__defaults__)(**arguments)
    active: Page = scope["page"]
    return active


def _stand_in_page(send: Send) -> SimpleNamespace:
    """Returns all that the extractors use of a page, which is a new CDP session."""
    session = SimpleNamespace(send=send, detach=lambda: None)
    return SimpleNamespace(context=SimpleNamespace(new_cdp_session=lambda _: session))


def extract_axtree(send: Send) -> Any:
    """Returns the accessibility tree of a marked page, with its frames merged in."""
    return observation.extract_merged_axtree(_stand_in_page(send))


def extract_dom(send: Send, *, geometry: bool) -> Any:
    """Returns a DOM snapshot. With `geometry` it holds the elements' boxes and paint order."""
    return observation.extract_dom_snapshot(
        _stand_in_page(send), include_dom_rects=geometry, include_paint_order=geometry
    )


def element_properties(dom: Json, page: Page) -> Any:
    """Returns each element's box, visibility and whether it is clickable, by id."""
    return observation.extract_dom_extra_properties(dom, scale_factor(page))


def axtree_text(
    axtree: Json, also_showing: Collection[str] = (), *, is_pruned: bool = False
) -> str:
    """Returns an accessibility tree as the indented rows that an agent reads.

    `also_showing` names properties that BrowserGym would leave out. Unless the tree `is_pruned`
    already, a text is left out if its parent's name holds it.
    """
    text = obs.flatten_axtree_to_str(
        axtree,
        # Newer Chromium adds InlineTextBox rows, which only repeat their parent's text.
        ignored_roles=["LineBreak", "InlineTextBox"],
        ignored_properties=UNPRINTED_PROPERTIES.difference(also_showing),
        remove_redundant_static_text=not is_pruned,
    )
    return str(text)


def html_text(dom: Json) -> str:
    """Returns a DOM snapshot as the pruned HTML that an agent reads."""
    return markup.pruned(obs.flatten_dom_to_str(dom))


def draw_marks(image: Any, properties: Json) -> Any:
    """Returns a screenshot's pixels with a box and an id drawn on each element (set of marks)."""
    return obs.overlay_som(image, properties)
