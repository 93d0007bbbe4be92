"""Figures, as shapes. They are painted on the server, so the browser gets nothing but pixels."""

import io
from typing import Literal

from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel

WIDTH, HEIGHT = 960, 420
INK = "#1f2933"
_SCALE = 2  # Pillow does not smooth edges, so the figure is painted larger and reduced.

Point = tuple[float, float]


class Shape(BaseModel):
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
    return Shape(form="box", points=[(x, y), (x + width, y + height)], fill=fill, ink=ink, size=2)


def dot(x: float, y: float, radius: float, fill: str | None, ink: str | None = None) -> Shape:
    corners = [(x - radius, y - radius), (x + radius, y + radius)]
    return Shape(form="oval", points=corners, fill=fill, ink=ink, size=3)


def line(points: list[Point], ink: str = INK, size: int = 1) -> Shape:
    return Shape(form="line", points=points, ink=ink, size=size)


def label(x: float, y: float, text: str, size: int = 18, ink: str = INK, angle: int = 0) -> Shape:
    return Shape(form="text", points=[(x, y)], text=text, size=size, ink=ink, angle=angle)


def paint(shapes: list[Shape]) -> bytes:
    """A PNG, with later shapes over earlier ones."""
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
                mask, [(x, y)] = _lettering(shape.text, size, shape.angle), points
                pen.bitmap((int(x - mask.width / 2), int(y - mask.height / 2)), mask, shape.ink)
    image.reduce(_SCALE).save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def _lettering(text: str, size: int, angle: int) -> Image.Image:
    font = ImageFont.load_default(size)  # Pillow's own, so no installed font is needed
    mask = Image.new("L", (int(font.getlength(text)) + size, 2 * size))
    ImageDraw.Draw(mask).text((mask.width / 2, size), text, 255, font, anchor="mm")
    return mask.rotate(angle, Image.Resampling.BICUBIC, expand=True)
