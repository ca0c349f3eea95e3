"""Text as a picture."""

import contextlib
import functools
import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from manikin.formats.mesh import Pixels

LINE_PX = 64

_MARGIN_PX = 16
_LONGEST_LINE, _MOST_LINES = 64, 40
_SYSTEM_FONTS = ("DejaVuSans.ttf", "arial.ttf", "Arial.ttf")


@functools.cache
def _font(*, ascii_only: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font is the same on every machine, but has little beyond ASCII."""
    for name in () if ascii_only else _SYSTEM_FONTS:
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, LINE_PX * 0.8)
    return ImageFont.load_default(LINE_PX * 0.8)


def letter(text: str) -> Pixels:
    """Centred lines, as coverage from 0 to 255, top row first."""
    lines = [part for line in text.split("\n") for part in textwrap.wrap(line, _LONGEST_LINE) or [""]][:_MOST_LINES]
    font = _font(ascii_only=text.isascii())
    width = round(max(font.getlength(line) for line in lines)) + 2 * _MARGIN_PX
    image = Image.new("L", (width, LINE_PX * len(lines) + _MARGIN_PX))
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        pen.text((width / 2, _MARGIN_PX / 2 + LINE_PX * (row + 0.5)), line, 255, font, anchor="mm")
    return np.asarray(image)
