"""The backs of lorries, buses and cars, and their number plates."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

import numpy as np

from edge_app.vision.faces import Face
from scripts.rendering import vocabulary
from scripts.rendering.blanks import (
    rectangle,
)
from scripts.rendering.lettering import pick_font, pick_sign_font
from scripts.rendering.paints import any_colour, contrasting, paint
from scripts.rendering.sprite import Sprite, bounds, corners

_REGISTRATIONS = (
    "LL-LL DDDD",
    "L LL DDD",
    "LL-DDD-LL",
    "LLDD LLL",
    "DDDD LLL",
    "DD-LLL-D",
    "LLL DDD",
    "DLLLDDD",
    "LL DDDLL",
)
BACK_WIDTH_PX = 500
"""For 2.5 m."""


def registration(rng: Random) -> str:
    choices = {"L": "ABCDEFGHJKLMNPRSTVWXYZ", "D": "0123456789"}
    return "".join(rng.choice(choices.get(place, place)) for place in rng.choice(_REGISTRATIONS))


def number_plate(rng: Random) -> Sprite:
    is_long, paper = rng.random() < 0.65, rng.choice((*["white"] * 6, "yellow", "yellow", "blue", "black"))
    ink = paint(rng, "white") if paper in ("blue", "black") else paint(rng, *["black"] * 6, "blue", "red", "green")
    sprite = rectangle(rng, 190, 42 if is_long else rng.uniform(62, 95), paint(rng, paper), ink, Face.NUMBER_PLATE)
    band = 18 * (is_long and rng.random() < 0.7)
    if band:
        sprite.polygon(corners(1, 1, band, 41), paint(rng, "blue"))
    middle, font = (95 + band / 2, sprite.height * 0.52), pick_sign_font(rng, 0.7)
    sprite.write(registration(rng), font, middle, 28 if is_long else 38, 174 - band, ink, thicken_px=rng.randint(0, 2))
    if sprite.height > 80:
        sprite.write(vocabulary.word(rng).encode("ascii", "ignore").decode() or "A", font, (95, 15), 10, 110, ink)
    return sprite


def vehicle_back(rng: Random, is_car: bool = False) -> Sprite:
    """Doors, windows, lamps, a bumper and wheels, with nothing stuck on yet."""
    width, height = BACK_WIDTH_PX, rng.uniform(380, 460) if is_car else rng.uniform(560, 800)
    back = Sprite.blank(width, height, Face.NOT_A_SIGN)
    body = paint(rng, "white", "white", "silver", "silver", "grey") if rng.random() < 0.6 else any_colour(rng)
    dark, floor = paint(rng, "black"), height - rng.uniform(90, 190) * (0.5 if is_car else 1)
    for x in (rng.uniform(15, 45), width - 125):
        back.polygon(corners(x, floor, x + 100, height), dark)
    back.polygon(corners(0, 0, width, floor), body)
    seam = tuple(int(channel * rng.uniform(0.3, 0.8)) for channel in body[:1]) * 3
    style = 0 if is_car else rng.randrange(5)
    if style == 0:
        back.polygon(corners(35, 30, width - 35, floor * rng.uniform(0.3, 0.45)), dark)
    elif style == 1:
        for y in np.arange(20, floor, rng.uniform(30, 90)):
            back.stroke((10, y), (width - 10, y), rng.uniform(1, 4), seam)
    else:
        for x in (0.5, *rng.choice(((), (0.35, 0.65), (0.2, 0.4, 0.6, 0.8)))):
            back.stroke(
                (x * width + rng.uniform(-9, 9), 12),
                (x * width, floor - rng.choice((0, 0, 90))),
                rng.uniform(2, 7),
                seam,
            )
    if rng.random() < 0.4:
        text = vocabulary.word(rng)
        back.write(
            text, pick_font(rng, text), (width / 2, floor * rng.uniform(0.2, 0.6)), 50, 420, contrasting(rng, body)
        )
    back.polygon(corners(0, floor, width, floor + (height - floor) * rng.uniform(0.35, 0.7)), dark)
    for x in (20, width - 100):
        y = floor + rng.choice((10, -60 if is_car or style == 0 else 10))
        back.polygon(corners(x, y, x + 80, y + rng.uniform(20, 36)), paint(rng, "red"))
    back.face_corners = corners(0, 0, width, floor)
    return back


def with_marking(rng: Random, markings: Sequence[Sprite], face_px: float) -> Sprite:
    """A vehicle with a row of stickers. The result's face is that of the first, which is `face_px` wide."""
    back = vehicle_back(rng)
    floor, scale = back.face_corners[2, 1], face_px / bounds(markings[0].face_outline)[2]
    width, height = markings[0].width * scale, markings[0].height * scale
    pitch = width * rng.uniform(1.02, 1.5)
    room = max(back.width - pitch * len(markings) - 20, 0)
    left = 10 + pitch / 2 + room * rng.choice((rng.uniform(0, 0.2), rng.uniform(0.8, 1), rng.random()))
    y = height / 2 + 10 + max(floor - height - 20, 0) * rng.choice((rng.uniform(0.75, 1), rng.random()))
    back.words.clear()
    for index, (marking, place) in enumerate(
        zip(markings, rng.sample(range(len(markings)), len(markings)), strict=True)
    ):
        back.add(marking, left + place * pitch, y, width, as_face=index == 0, labelled=index == 0)
    return back
