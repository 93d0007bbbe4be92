"""Paints figures from shapes. That is done on the server, so the browser gets only pixels."""

import io
from typing import Literal

from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel

WIDTH, HEIGHT = 960, 420
INK = "#1f2933"
_SCALE = 2  # Pillow does not smooth edges, so the figure is painted larger and reduced.

Point = tuple[float, float]


class Shape(BaseModel):
    """One box, oval, line or text of a figure. `ink` is the colour of its outline or letters."""

    form: Literal["box", "oval", "line", "text"]
    points: list[Point]
    """Two corners for a box or an oval, a line's path, or a text's centre."""
    ink: str | None = INK
    fill: str | None = None
    size: int = 1
    """A stroke's width, or a text's height."""
    text: str = ""
    angle: int = 0
    """A text's turn, in degrees anticlockwise."""


def box(
    x: float, y: float, width: float, height: float, fill: str, ink: str | None = None
) -> Shape:
    """Returns a rectangle whose top left corner is at (x, y)."""
    return Shape(form="box", points=[(x, y), (x + width, y + height)], fill=fill, ink=ink, size=2)


def dot(x: float, y: float, radius: float, fill: str | None, ink: str | None = None) -> Shape:
    """Returns a circle whose centre is at (x, y)."""
    corners = [(x - radius, y - radius), (x + radius, y + radius)]
    return Shape(form="oval", points=corners, fill=fill, ink=ink, size=3)


def line(points: list[Point], ink: str = INK, size: int = 1) -> Shape:
    """Returns a line through the points."""
    return Shape(form="line", points=points, ink=ink, size=size)


def label(x: float, y: float, text: str, size: int = 18, ink: str = INK, angle: int = 0) -> Shape:
    """Returns a text whose centre is at (x, y)."""
    return Shape(form="text", points=[(x, y)], text=text, size=size, ink=ink, angle=angle)


def paint(shapes: list[Shape]) -> bytes:
    """Returns a PNG of the shapes, with later ones over earlier ones."""
    image = Image.new("RGB", (WIDTH * _SCALE, HEIGHT * _SCALE), "white")
    pen = ImageDraw.Draw(image)
    for shape in shapes:
        points = [(x * _SCALE, y * _SCALE) for x, y in shape.points]
        size = shape.size * _SCALE
        match shape.form:
            case "box":
                pen.rounded_rectangle(points, 3 * _SCALE, shape.fill, shape.ink, size)
            case "oval":
                pen.ellipse(points, shape.fill, shape.ink, size)
            case "line":
                pen.line(points, shape.ink, size, joint="curve")
            case "text":
                mask = _text_mask(shape.text, size, shape.angle)
                [(x, y)] = points
                pen.bitmap((int(x - mask.width / 2), int(y - mask.height / 2)), mask, shape.ink)
    file = io.BytesIO()
    image.reduce(_SCALE).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _text_mask(text: str, size: int, angle: int) -> Image.Image:
    """Returns a turned text as a mask, through which its colour is painted."""
    font = ImageFont.load_default(size)  # Pillow's own, so no installed font is needed
    mask = Image.new("L", (int(font.getlength(text)) + size, 2 * size))
    ImageDraw.Draw(mask).text((mask.width / 2, size), text, 255, font, anchor="mm")
    return mask.rotate(angle, Image.Resampling.BICUBIC, expand=True)
