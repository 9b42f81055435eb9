"""Text on a picture. Neither OpenCV 4's fonts nor Pillow's own have accents, so one ships here."""

from __future__ import annotations

import functools
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from edge_app.picture import Plane

Colour = tuple[int, int, int]
"""Blue, green and red."""
BLACK, WHITE, GREY = (0, 0, 0), (255, 255, 255), (170, 170, 170)
GREEN, AMBER, RED = (110, 235, 90), (0, 200, 255), (95, 95, 255)
_FONT = Path(__file__).parent / "font" / "DejaVuSans.ttf"
_MOST_CHARACTERS = 200


@functools.lru_cache(maxsize=16)
def _font(size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_FONT, size_px, layout_engine=ImageFont.Layout.BASIC)


@functools.lru_cache(maxsize=128)
def label(text: str, size_px: int, paper: Colour, ink: Colour = BLACK) -> Plane:
    """One line of text as a small picture. A track keeps its label for many frames, hence the cache."""
    font, line = _font(size_px), " ".join(text.split())[:_MOST_CHARACTERS]
    image = Image.new("RGB", (round(font.getlength(line) + size_px / 2), round(size_px * 1.3)), paper)
    ImageDraw.Draw(image).text((size_px // 4, size_px), line, ink, font, "ls")
    return np.asarray(image)


def paste(canvas: Plane, tile: Plane, x: int, y: int) -> None:
    """As much of `tile` as fits; `x` and `y` must not be negative."""
    place = canvas[y : y + tile.shape[0], x : x + tile.shape[1]]
    place[:] = tile[: place.shape[0], : place.shape[1]]
