"""Moves the focus, presses keys and types. The keys' names have been vetted by now."""

from green_service.browser.native.hands import Hands
from green_service.browser.native.nodes import DOCUMENT, Node
from green_service.browser.scripts import script
from webassay.errors import ActionError

_BLUR = "(element) => element.blur?.()"


class KeyboardActions(Hands):
    """The actions that a person does with the keyboard."""

    def focus(self, bid: str) -> None:
        node = self.aimer.node(bid)
        if not self._focus_on(node):
            raise ActionError(f"{self.aimer.name(node)} cannot take the focus. Try clicking it.")
        self._note_focus()

    def press(self, bid: str, key_comb: str) -> None:
        node = self.aimer.node(bid)
        if not self._focus_on(node):
            # The keys are for the page then, and must not go to a field that was used before.
            self._leave_field()
        self.keyboard_press(key_comb)

    def keyboard_press(self, key: str) -> None:
        self._note_focus()
        self.keyboard.press(key)

    def keyboard_down(self, key: str) -> None:
        self._note_focus()
        self.keyboard.down(key)

    def keyboard_up(self, key: str) -> None:
        self._note_focus()
        self.keyboard.up(key)

    def keyboard_type(self, text: str) -> None:
        self.keyboard.type(self._text_for_focus(text))

    def keyboard_insert_text(self, text: str) -> None:
        focused = self.focused()
        if focused is None or not focused.is_field:
            raise ActionError("No field has the focus, so the text has nowhere to go.")
        self.keyboard.insert_text(self._text_for_focus(text))

    def reach(self, node: Node) -> None:
        """Checks that a person could get at the element, and scrolls it into view."""
        focused = self.focused()
        if focused and node.bid in (outer.bid for outer in focused.lineage()):
            if not self.aimer.state(node)["isDisabled"]:
                return  # Its own list of suggestions may lie over it.
        elif focused and focused.is_field and not self.aimer.is_in_view(node):
            self._leave_field()  # That closes the suggestions or the calendar of the last field.
        self.aimer.aim(node, hover=False)

    def _focus_on(self, node: Node) -> bool:
        """Puts the focus where a click on the element would. Returns False if nothing takes it."""
        node = node.labelled or node
        focused = self.focused()
        if node.tag in ("html", "body") and not node.is_editor:
            return False
        self.reach(node)
        if focused and focused.key != node.key and node.key in (n.key for n in focused.lineage()):
            return True  # It is already inside, as in a menu that is being walked through.
        inner = [control for control in node.descendants() if control.is_control and control.bounds]
        candidates = [node, *inner] if len(inner) == 1 else [node]
        for outer in node.ancestors():
            if outer.tag in ("body", DOCUMENT):
                break
            if outer.is_control or "tabindex" in outer.attributes:
                candidates.append(outer)
        return any(self.page.call(each, script("native/focus")) for each in candidates)

    def _leave_field(self) -> None:
        if focused := self.focused():
            self.page.call_on_each([focused], _BLUR)

    def _note_focus(self) -> None:
        if focused := self.focused():
            self.record([focused])

    def _text_for_focus(self, text: str) -> str:
        """Returns the text to type, with the secrets that are meant for the focused frame."""
        focused = self.focused()
        if focused is None:
            return text
        # A read-only box that opens a list can still be searched by typing.
        is_text_field = focused.is_field and focused.role != "combobox"
        if is_text_field and self.aimer.state(focused)["isReadOnly"]:
            raise ActionError(f"{self.aimer.name(focused)} has the focus, and is read-only.")
        self.record([focused])
        return self.vault.reveal(text, focused.document.url)
