"""Rectangles and points on the screen, in page pixels from the viewport's top left corner."""

from collections.abc import Sequence
from typing import NamedTuple, Self

Point = tuple[float, float]

_SHARES = (0.5, 0.25, 0.75, 0.05, 0.95)
"""How far across a box to look for a clear spot, in order of preference."""


class Box(NamedTuple):
    """An upright rectangle."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, quad: Sequence[float]) -> Self:
        """Returns the box round one of Chromium's quads, which lists the x and y of four corners."""
        xs = quad[0::2]
        ys = quad[1::2]
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2

    def overlap(self, other: "Box") -> "Box | None":
        """Returns the part that the two boxes share, if there is one."""
        shared = Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )
        return shared if shared.width > 0 and shared.height > 0 else None

    def distance_to(self, point: Point) -> float:
        """Returns how far the point is from the box, across plus down. It is 0 inside."""
        x, y = point
        return max(self.left - x, x - self.right, 0) + max(self.top - y, y - self.bottom, 0)

    def spots(self) -> list[Point]:
        """Returns points all over the box, starting with its centre."""
        return [
            (self.left + self.width * across, self.top + self.height * down)
            for down in _SHARES
            for across in _SHARES
        ]
