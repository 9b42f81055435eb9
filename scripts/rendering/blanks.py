"""The shapes that signs are painted on, and the ways of lettering them."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np

from edge_app.vision.faces import Face, Mark
from scripts.rendering.lettering import pick_font, pick_sign_font
from scripts.rendering.paints import paint
from scripts.rendering.sprite import Colour, Sprite, regular_polygon

SIZE = 128
MID = SIZE / 2
Row = tuple[str, float]
"""A line of a panel, and its cap height as a share of the panel's width."""


def rectangle(rng: Random, width: float, height: float, ground: Colour, ink: Colour, face: Face) -> Sprite:
    """An empty board, most often with a border in `ink`."""
    sprite, radius, inset = Sprite.blank(width, height, face), rng.uniform(1, 9), rng.uniform(0, 4)
    sprite.board(0, radius, ground)
    if rng.random() < 0.9:
        sprite.board(inset, radius, ink)
        sprite.board(inset + rng.uniform(1.5, 4), radius * 0.7, ground)
    return sprite


def panel(rng: Random, rows: list[Row], ground: Colour, ink: Colour, face: Face, value: int | None = None) -> Sprite:
    """A row of "^" is an arrow that points up, and an empty one is left clear."""
    heights = [share * SIZE * rng.uniform(0.9, 1.1) for _, share in rows]
    gap, margin = SIZE * rng.uniform(0.06, 0.1), SIZE * rng.uniform(0.1, 0.17)
    sprite = rectangle(rng, SIZE, sum(heights) + gap * (len(rows) - 1) + 2 * margin, ground, ink, face)
    sprite.value = value
    font, y = pick_sign_font(rng, 0.7), margin
    for (text, _), height in zip(rows, heights, strict=True):
        middle = MID, y + height / 2
        if text == "^":
            sprite.arrow(*middle, height * 1.1, -90, ink)
            sprite.mark(Mark.ARROW_ALONG, *middle, height * 0.7, height)
        elif text:
            face_font = font if font.characters.issuperset(text) else pick_font(rng, text, "foreign")
            width, tracking, bold = SIZE * rng.uniform(0.72, 0.86), rng.uniform(0, 0.12), rng.choice((0, 0, 0, 1, 2))
            sprite.write(text, face_font, middle, height, width, ink, tracking, thicken_px=bold)
        y += height + gap
    return sprite


def write_any_script(
    rng: Random, sprite: Sprite, text: str, centre: tuple[float, float], cap_px: float, width: float, ink: Colour
) -> None:
    font = pick_sign_font(rng)
    if not font.characters.issuperset(text):
        font = pick_font(rng, text, "foreign")
    sprite.write(text, font, centre, cap_px, width, ink, thicken_px=rng.choice((0, 0, 1, 2)))


def strike(rng: Random, sprite: Sprite, colour: Colour) -> Sprite:
    """The diagonal that ends a town, a zone or a motorway."""
    inset = rng.uniform(4, 12)
    low, high = (inset, sprite.height - inset), (sprite.width - inset, inset)
    if rng.random() < 0.2:
        low, high = (low[0], high[1]), (high[0], low[1])
    sprite.stroke(low, high, rng.uniform(5, 13), colour)
    return sprite


def ring(rng: Random, face: Face, value: int | None = None, ground: Colour | None = None) -> Sprite:
    """A red ring, from Australia's thin one to Japan's thick one. The sun fades some to orange or pink."""
    sprite, rim = Sprite.blank(SIZE, SIZE, face, value), rng.choice((0, 0, 1.5, 3, 5))
    sprite.disc(MID, MID, MID, paint(rng, "white", "white", "grey"))
    sprite.disc(MID, MID, MID - rim, paint(rng, *["red"] * 12, "faded"))
    inner = MID * rng.uniform(0.7, 0.86) - rim / 2
    sprite.disc(MID, MID, inner, ground or paint(rng, *["white"] * 7, "yellow"))
    return sprite


def write_on_disc(rng: Random, sprite: Sprite, text: str, ink: Colour, lift: float = 0.0) -> None:
    height = SIZE * rng.uniform(0.31, 0.5) * (0.9 if len(text) > 2 else 1) * (0.88 if lift else 1)
    width = SIZE * (rng.uniform(0.58, 0.72) if len(text) > 2 else rng.uniform(0.46, 0.64))
    font, tracking, bold = (
        pick_sign_font(rng, 0.4),
        rng.uniform(-0.02, 0.12 if rng.random() < 0.8 else 0.3),
        rng.choice((0, 0, 1, 2, 3)),
    )
    sprite.write(text, font, (MID, MID - lift), height, width, ink, tracking, thicken_px=bold)


def triangle(rng: Random, face: Face, inner: float, points_down: bool = False) -> Sprite:
    sprite = Sprite.blank(SIZE, 112, face)
    y, turn = (37, 90) if points_down else (75, -90)
    sprite.polygon(regular_polygon(MID, y, 74, 3, turn), paint(rng, "white", "red"))
    sprite.polygon(regular_polygon(MID, y, rng.uniform(67, 72), 3, turn), paint(rng, *["red"] * 9, "faded"))
    sprite.polygon(regular_polygon(MID, y, inner, 3, turn), paint(rng, *["white"] * 5, "yellow"))
    if rng.random() < 0.6:
        sprite.round_off(rng.choice((7, 11, 15)))
    return sprite


def white_panel(rng: Random, rows: list[Row], face: Face, value: int | None = None) -> Sprite:
    return panel(rng, rows, paint(rng, "white"), paint(rng, "black"), face, value)


def small(*lines: str) -> list[Row]:
    return [(line, 0.16) for line in lines]


def large(value: int | str) -> list[Row]:
    return [(str(value), 0.42)]


def as_lamps(rng: Random, sprite: Sprite, rows: slice = slice(None)) -> None:
    """Break bright paint into the dots of a lit sign, with their glow."""
    pitch, lit = rng.randint(3, 5), sprite.pixels[rows, :, :3]
    dots = cv2.resize(lit, None, fx=1 / pitch, fy=1 / pitch, interpolation=cv2.INTER_AREA)
    grid = cv2.resize(dots, lit.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    grid[::pitch] //= 3
    grid[:, ::pitch] //= 3
    glow = cv2.addWeighted(grid, 1.0, cv2.GaussianBlur(grid, (0, 0), 2), rng.uniform(0.3, 1.2), 0)
    lit[:] = np.minimum(glow, sprite.pixels[rows, :, 3:])


def diamond(rng: Random, face: Face, ground: Colour, value: int | None = None) -> Sprite:
    sprite, half = Sprite.blank(SIZE * 1.5, SIZE * 1.5, face, value), MID * 1.5
    for radius, colour in ((half, ground), (half - 4, paint(rng, "black")), (half - 7, ground)):
        sprite.polygon(regular_polygon(half, half, radius, 4, 0), colour)
    return sprite


def blue_disc(rng: Random, face: Face, value: int | None = None) -> Sprite:
    sprite = Sprite.blank(SIZE, SIZE, face, value)
    sprite.disc(MID, MID, MID, paint(rng, "white"))
    sprite.disc(MID, MID, MID - rng.uniform(0, 4), paint(rng, "blue"))
    return sprite
