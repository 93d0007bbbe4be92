"""Clicks, hovers, drags and scrolls. Points are in page pixels."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Literal

from green_service.browser.act.executor import DROP_DOWN_ADVICE
from green_service.browser.compat import browsergym, fibers
from green_service.browser.engine.cdp import Json
from green_service.browser.native import sight
from green_service.browser.native.aiming import Aim, receiver
from green_service.browser.native.boxes import Point
from green_service.browser.native.hands import Hands
from green_service.browser.native.nodes import Node
from green_service.browser.native.panels import scroll_directions
from green_service.browser.scripts import script
from webassay.errors import ActionError

Button = Literal["left", "middle", "right"]

_DRAG_MOVES = 10
_LIFT_PIXELS = 12
"""A drag begins only once the mouse has gone a few pixels. Libraries ask for up to ten."""
_HOLD_SECONDS = 0.15
"""Lists that sort by dragging look at the mouse on a timer, so a drag rests at each end."""


class MouseActions(Hands):
    """The actions that a person does with the mouse."""

    def click(
        self, bid: str, button: Button = "left", modifiers: Sequence[str] = (), count: int = 1
    ) -> None:
        node = self.aimer.node(bid)
        _refuse_drop_down_option(node)
        aim = self.aimer.aim(node, hover=True)
        target = receiver(aim, node)
        state = self._usable_state(target)
        # Only the page's own script can pass a click on from a stand-in that is not a label.
        is_direct = any(outer.key == node.key or outer.labelled for outer in aim.hit.lineage())
        needs_proof = node.is_field and not is_direct and (button, count) == ("left", 1)
        focus = self.page.focused_key() if needs_proof else None
        self._note(target, aim)
        with self._holding(modifiers):
            self._press(button, count)
        if needs_proof and not self._has_reacted(node, state, focus):
            drawn = self.aimer.name(aim.hit)
            raise ActionError(f"{self.aimer.name(node)} lies under {drawn}, which took the click.")

    def dblclick(self, bid: str, button: Button = "left", modifiers: Sequence[str] = ()) -> None:
        self.click(bid, button, modifiers, count=2)

    def hover(self, bid: str) -> None:
        node = self.aimer.node(bid)
        aim = self.aimer.aim(node, hover=True, must_work=False)
        self._note(receiver(aim, node), aim)

    def drag_and_drop(self, from_bid: str, to_bid: str) -> None:
        source = self.aimer.node(from_bid)
        destination = self.aimer.node(to_bid)
        # Both ends are checked before anything is picked up.
        self.aimer.aim(destination, hover=False, must_work=False)
        start = self.aimer.aim(source, hover=True)
        end = self.aimer.is_in_view(destination)
        self._note(source, start)
        with self._dragging(start.point, end.point if end else self.page.screen.centre):
            if end is None:
                self.aimer.scroll_to(destination)
            self._glide_to(end.point if end else self._centre_of(destination))

    def mouse_move(self, x: float, y: float) -> None:
        self._move_to(x, y, must_work=False)

    def mouse_click(self, x: float, y: float, button: Button = "left", count: int = 1) -> None:
        open_list = self._open_drop_down()
        hit = self._move_to(x, y, must_work=True)
        self._press(button, count)
        if open_list and hit and open_list.key != hit.key:
            raise ActionError(DROP_DOWN_ADVICE.format(open_list.bid))

    def mouse_dblclick(self, x: float, y: float, button: Button = "left") -> None:
        self.mouse_click(x, y, button, count=2)

    def mouse_down(self, x: float, y: float, button: Button = "left") -> None:
        self._move_to(x, y, must_work=True)
        self.mouse.down(button=button)
        self.page.is_button_down = True

    def mouse_up(self, x: float, y: float, button: Button = "left") -> None:
        try:
            self._move_to(x, y, must_work=False)
        finally:
            self.page.is_button_down = False
            self.mouse.up(button=button)

    def mouse_drag_and_drop(self, from_x: float, from_y: float, to_x: float, to_y: float) -> None:
        self._require_on_screen(to_x, to_y)
        self._move_to(from_x, from_y, must_work=True)
        with self._dragging((from_x, from_y), (to_x, to_y)):
            self._glide_to((to_x, to_y))

    def scroll(self, delta_x: float, delta_y: float) -> None:
        """Turns the wheel where the mouse is, or else over the largest panel that can scroll."""
        directions = _directions(delta_x, delta_y)
        if not directions:
            return
        point = self.page.pointer or self.page.screen.centre
        under = self.aimer.at(point)
        lineage = under.lineage() if under else []
        if not (self.page.pointer and self._able_to_scroll(lineage, directions)):
            spot = self._spot_to_scroll(directions)
            if spot is None and not self._takes_wheel(lineage):
                raise ActionError(
                    f"Nothing on screen can scroll further {' or '.join(directions)}."
                )
            point = spot or point
        if point != self.page.pointer:
            self._set_pointer(point)
            self.mouse.move(*point)
        self.mouse.wheel(delta_x, delta_y)

    def scroll_at(self, x: float, y: float, dx: float, dy: float) -> None:
        hit = self._move_to(x, y, must_work=False)
        lineage = hit.lineage() if hit else []
        directions = _directions(dx, dy)
        can_scroll = self._able_to_scroll(lineage, directions) or self._takes_wheel(lineage)
        if directions and not can_scroll:
            raise ActionError(
                f"Nothing at that point can scroll further {' or '.join(directions)}."
            )
        self.mouse.wheel(dx, dy)

    def _has_reacted(self, field: Node, before: Json, earlier_focus: int | None) -> bool:
        """Returns whether a click on what is drawn over a field has had an effect on the field."""
        self.page.tab.settle()
        [after] = self.page.call_on_each([field], script("native/state"))
        if after is None or after["isGone"]:
            return True
        if field.input_type == "checkbox":
            return bool(after["isChecked"] != before["isChecked"])
        if field.input_type == "radio":
            return bool(after["isChecked"])
        focused = self.focused()
        if focused and focused.tag != "body" and (focused.is_field or focused.key != earlier_focus):
            return True
        return bool(after != before)

    def _open_drop_down(self) -> Node | None:
        """Returns the <select> whose list is open, if there is one."""
        focused = self.focused()
        if focused is None or focused.tag != "select":
            return None
        [answer] = self.page.accessibility_of([focused])
        states = (answer or {}).get("properties", [])
        is_open = any(state["name"] == "expanded" and state["value"]["value"] for state in states)
        return focused if is_open else None

    def _note(self, target: Node, aim: Aim) -> None:
        self._set_pointer(aim.point)
        self.record([target, aim.hit])

    def _set_pointer(self, point: Point) -> None:
        scale = browsergym.scale_factor(self.page.tab.page)
        self.page.pointer = point
        self.page.tab.pointer = point[0] * scale, point[1] * scale

    def _usable_state(self, node: Node) -> Json:
        state = self.aimer.state(node)
        if state["isDisabled"]:
            raise ActionError(f"{self.aimer.name(node)} is disabled.")
        return state

    def _move_to(self, x: float, y: float, *, must_work: bool) -> Node | None:
        """Moves the mouse to a point, and records and returns the element that is there."""
        self._require_on_screen(x, y)
        if self.page.is_button_down:
            self._glide_to((x, y))
        else:
            self._set_pointer((x, y))
            self.mouse.move(x, y)
        hit = self.aimer.at((x, y))
        if hit and must_work:
            self._usable_state(sight.control_between(hit, None) or hit)
        if hit:
            self.record([hit])
        return hit

    def _require_on_screen(self, x: float, y: float) -> None:
        if self.page.screen.distance_to((x, y)) > 0:
            scale = browsergym.scale_factor(self.page.tab.page)
            size = f"{self.page.screen.width * scale:g}x{self.page.screen.height * scale:g}"
            point = f"({x * scale:g}, {y * scale:g})"
            raise ActionError(f"The point {point} is off the screen, which is {size} pixels.")

    def _press(self, button: Button, count: int) -> None:
        for number in range(1, count + 1):
            self.mouse.down(button=button, click_count=number)
            self.mouse.up(button=button, click_count=number)

    @contextmanager
    def _holding(self, keys: Sequence[str]) -> Iterator[None]:
        with ExitStack() as held:
            for key in keys:
                self.keyboard.down(key)
                held.callback(self.keyboard.up, key)
            yield

    @contextmanager
    def _dragging(self, start: Point, towards: Point) -> Iterator[None]:
        """Picks up what is under the mouse for the block, and drops it afterwards."""
        self.mouse.down()
        try:
            length = max(abs(towards[0] - start[0]), abs(towards[1] - start[1]), _LIFT_PIXELS)
            lifted = _between(start, towards, _LIFT_PIXELS / length)
            self.mouse.move(*lifted, steps=3)
            self._set_pointer(lifted)
            fibers.wait(asyncio.sleep(_HOLD_SECONDS))
            yield
        finally:
            self.mouse.up()

    def _glide_to(self, point: Point) -> None:
        """Moves the mouse in several steps, and lets it rest there."""
        start = self.page.pointer or point
        for step in range(1, _DRAG_MOVES + 1):
            self.mouse.move(*_between(start, point, step / _DRAG_MOVES))
        self._set_pointer(point)
        fibers.wait(asyncio.sleep(_HOLD_SECONDS))
        self.mouse.move(*point)  # The page's own drag and drop needs a move after entering.
        fibers.wait(asyncio.sleep(_HOLD_SECONDS))

    def _centre_of(self, node: Node) -> Point:
        """Returns the element's middle. What is being dragged may lie over it."""
        for box in self.page.boxes_of(node):
            if visible := box.overlap(self.page.screen):
                return visible.centre
        raise ActionError(f"{self.aimer.name(node)} went out of sight during the drag.")

    def _takes_wheel(self, nodes: Sequence[Node]) -> bool:
        """Returns whether a script handles the wheel, as for a map, where nothing need scroll."""
        return any("wheel" in node.events for node in nodes) or self.page.window_listens_for(
            "wheel"
        )

    def _able_to_scroll(self, nodes: Sequence[Node], directions: list[str]) -> list[Node]:
        ways = scroll_directions(self.page, nodes)
        return [node for node in ways if any(way in ways[node] for way in directions)]

    def _spot_to_scroll(self, directions: list[str]) -> Point | None:
        """Returns a spot over the largest panel in sight that can scroll in one of these ways."""
        screen = self.page.screen
        areas = {}
        for panel in self._able_to_scroll(list(self.page.snapshot.by_key.values()), directions):
            # The box of <html> can be smaller than the frame that it scrolls.
            shape = panel.parent.parent if panel.tag == "html" and panel.parent else panel
            if box := sight.visible_box(shape, screen) if shape else screen:
                areas[panel] = box
        for panel in sorted(areas, key=lambda node: -areas[node].area):
            spots = areas[panel].spots()
            hits = [self.page.snapshot.by_key.get(key or 0) for key in self.page.keys_at(spots)]
            inside = {
                spot: hit
                for spot, hit in zip(spots, hits, strict=True)
                if hit and hit.is_within(panel)
            }
            # Over a smaller panel inside it, the wheel would scroll that one.
            for spot, hit in inside.items():
                between = hit.lineage()[: hit.lineage().index(panel)]
                if not self._able_to_scroll(between, directions):
                    return spot
            if inside:
                return next(iter(inside))
        return None


def _refuse_drop_down_option(node: Node) -> None:
    """A drop-down's options are drawn outside the page, where no click can reach them."""
    if node.tag == "option" and node.bounds is None:
        for outer in node.ancestors():
            if outer.tag == "select":
                raise ActionError(DROP_DOWN_ADVICE.format(outer.bid))


def _directions(across: float, down: float) -> list[str]:
    wanted = {"up": down < 0, "down": down > 0, "left": across < 0, "right": across > 0}
    return [direction for direction, is_wanted in wanted.items() if is_wanted]


def _between(start: Point, end: Point, share: float) -> Point:
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share
