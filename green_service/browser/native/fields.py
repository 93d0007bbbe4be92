"""Fills fields and editors, chooses in lists, and uploads files."""

import re
from collections.abc import Callable

from playwright.sync_api import TimeoutError as TimedOut

from green_service.browser.native import sight
from green_service.browser.native.keyboard import KeyboardActions
from green_service.browser.native.mouse import MouseActions
from green_service.browser.native.nodes import Node
from green_service.browser.scripts import script
from webassay.errors import ActionError
from webassay.text import clip

_PICKER_FORMATS = {
    "date": "2024-12-31",
    "time": "23:59",
    "datetime-local": "2024-12-31T23:59",
    "month": "2024-12",
    "week": "2024-W52",
    "color": "#ff8800",
    "range": "a number between its valuemin and valuemax, on one of its steps",
}
"""The inputs that are set through a picker, and what each takes."""
_UNTYPED_INPUTS = ("checkbox", "radio", "file", "button", "submit", "reset", "image", "hidden")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SELECT_TEXT = "(field) => field.select()"
_CHOOSER_MS = 3000


class FieldActions(KeyboardActions, MouseActions):
    """The actions that put a value into a field."""

    def fill(self, bid: str, value: str, enable_autocomplete_menu: bool = False) -> None:
        field = self._field_for(bid, _takes_text, "a text field or an editor")
        self.reach(field)
        before = self.aimer.state(field)
        if before["isReadOnly"]:
            raise ActionError(f"{self.aimer.name(field)} is read-only. Try clicking it.")
        text = self.vault.reveal(value, field.document.url)
        if field.input_type == "number":
            text = text.strip()
            if text and not _NUMBER.fullmatch(text):
                raise ActionError(f"{self.aimer.name(field)} takes a number, such as 12.5.")
        self.page.call(field, script("native/focus"))
        if field.input_type in _PICKER_FORMATS:
            self._pick(field, text.strip())
            return
        # The page may have passed the focus on, as a search box does that opens a dialog.
        focused = self.focused()
        if focused is None or not _takes_text(focused):
            raise ActionError(f"{self.aimer.name(field)} did not take the focus. Try clicking it.")
        if focused.key != field.key:
            other = self.aimer.name(focused)
            raise ActionError(f"{self.aimer.name(field)} passed the focus to {other}. Fill that.")
        self.record([field])
        self._replace_text(field, text, with_last_key=enable_autocomplete_menu)
        if text and not (field.is_editor or _is_code_editor(field)):
            self._check_arrival(field, text, before["value"])

    def clear(self, bid: str) -> None:
        self.fill(bid, "")

    def select_option(self, bid: str, options: str | list[str]) -> None:
        kind = "a <select>. Click it, and then click the option"
        field = self._field_for(bid, lambda node: node.tag == "select", kind)
        name = f"[{field.bid}] select"
        wanted = [options] if isinstance(options, str) else options
        if len(wanted) != 1 and "multiple" not in field.attributes:
            raise ActionError(f"{name} takes exactly one option.")
        self.reach(field)
        refusal = self.page.call(field, script("native/select_options"), {"wanted": wanted})
        if "disabled" in refusal:
            raise ActionError(f"In {name}, the option {refusal['disabled']!r} is disabled.")
        if "missing" in refusal:
            offered = clip(self.vault.redactor.hide(", ".join(refusal["labels"])), 600)
            raise ActionError(f"{name} has no option {refusal['missing']!r}. It has: {offered}")
        self.page.call(field, script("native/focus"))
        self.record([field])
        self.page.call(field, script("native/select_options"), {"wanted": wanted, "choose": True})

    def upload_file(self, bid: str, file: list[str]) -> None:
        node = self.aimer.node(bid)
        field = _sole_field(node, lambda inner: inner.input_type == "file")
        if field is None:
            self._choose_files(lambda: self.click(bid), file)
            return
        # A hidden input is what a page's own upload button fills, so it is not refused.
        if any(not sight.is_concealed(shown) for shown in (node, *node.labels)):
            self.aimer.aim(node, hover=False)
        if self.aimer.state(field)["isDisabled"]:
            raise ActionError(f"{self.aimer.name(field)} is disabled.")
        _require_room_for(file, is_multiple="multiple" in field.attributes)
        self.record([field, node])
        self.page.tab.send("DOM.setFileInputFiles", {"backendNodeId": field.key, "files": file})

    def mouse_upload_file(self, x: float, y: float, file: list[str]) -> None:
        self._choose_files(lambda: self.mouse_click(x, y), file)

    def _field_for(self, bid: str, suits: Callable[[Node], bool], kind: str) -> Node:
        """Returns the element, or the one field that it labels, holds or is part of."""
        node = self.aimer.node(bid)
        field = _sole_field(node, suits)
        field = field or next((outer for outer in node.ancestors() if suits(outer)), None)
        if field is None:
            raise ActionError(f"{self.aimer.name(node)} is not {kind}.")
        return field

    def _pick(self, field: Node, value: str) -> None:
        if field.input_type == "color":
            value = value.lower()
        if not self.page.call(field, script("native/can_hold"), value):
            form = _PICKER_FORMATS[field.input_type]
            raise ActionError(f"{self.aimer.name(field)} cannot hold that. It takes: {form}")
        self.record([field])
        self.page.call(field, script("native/set_value"), value)

    def _replace_text(self, field: Node, text: str, *, with_last_key: bool) -> None:
        if field.is_editor and field.role == "spinbutton" and text:
            # This is one part of a date. It takes keys, and selecting all would take in the others.
            self.keyboard.type(text)
            return
        if field.tag == "input":
            self.page.call(field, _SELECT_TEXT)
        else:  # An editor keeps its own idea of the selection, which only the keys reach.
            self.keyboard.press("ControlOrMeta+a")
        if not text:
            self.keyboard.press("Delete")
        elif with_last_key:  # Many lists of suggestions open on a key press alone.
            if text[:-1]:
                self.keyboard.insert_text(text[:-1])
            self.keyboard.type(text[-1])
        # A code editor would indent typed text, and close its brackets a second time.
        elif not (_is_code_editor(field) and self.page.call(field, script("native/paste"), text)):
            self.keyboard.insert_text(text)

    def _check_arrival(self, field: Node, text: str, before: str) -> None:
        """Raises ActionError if the field cut the text short, or threw it away."""
        [after] = self.page.call_on_each([field], script("native/state"))
        if after is None or after["isGone"] or after["value"] == text:
            return
        if len(text) > after["maxLength"] == len(after["value"]):
            limit = after["maxLength"]
            raise ActionError(f"{self.aimer.name(field)} kept only the first {limit} characters.")
        if after["value"] == before and not after["value"]:
            self.page.tab.settle()  # A script may put the text back a moment later.
            [after] = self.page.call_on_each([field], script("native/state"))
            if after and not after["isGone"] and not after["value"]:
                raise ActionError(
                    f"{self.aimer.name(field)} is still empty. If the page did not take the text "
                    "elsewhere, it refused it."
                )

    def _choose_files(self, click: Callable[[], None], files: list[str]) -> None:
        """Clicks, and answers the file chooser that the click opens."""
        try:
            with self.page.tab.page.expect_file_chooser(timeout=_CHOOSER_MS) as opened:
                click()
        except TimedOut:
            raise ActionError("That was clicked, but it opened no file chooser.") from None
        _require_room_for(files, is_multiple=opened.value.is_multiple())
        opened.value.set_files(files)


def _takes_text(node: Node) -> bool:
    if node.tag == "input":
        return node.input_type not in _UNTYPED_INPUTS
    return node.tag == "textarea" or node.is_editor or node.role in ("textbox", "searchbox")


def _is_code_editor(field: Node) -> bool:
    """Returns whether the field only takes the keys for text that a script draws elsewhere."""
    if field.tag == "textarea":
        return sight.is_concealed(field)
    return field.tag != "input" and not field.is_editor


def _sole_field(node: Node, suits: Callable[[Node], bool]) -> Node | None:
    """Returns the element itself, the field that it labels, or the only such field inside it."""
    if node.labelled and suits(node.labelled):
        return node.labelled
    is_real = node.tag in ("input", "textarea", "select") or node.is_editor
    inner = [] if is_real else [field for field in node.descendants() if suits(field)]
    drawn = [field for field in inner if field.bounds or field.input_type == "file"]
    if len(drawn) == 1 and node.tag not in ("html", "body"):
        return drawn[0]
    return node if suits(node) else None


def _require_room_for(files: list[str], *, is_multiple: bool) -> None:
    if len(files) > 1 and not is_multiple:
        raise ActionError("That field takes one file at a time.")
