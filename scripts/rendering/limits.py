"""Signs that state a speed, end one, or only look as if they did."""

from __future__ import annotations

from random import Random

import numpy as np

from edge_app.vision.faces import Face
from scripts.rendering.blanks import (
    MID,
    SIZE,
    as_lamps,
    blue_disc,
    diamond,
    large,
    panel,
    ring,
    small,
    white_panel,
    write_on_disc,
)
from scripts.rendering.lettering import pick_sign_font
from scripts.rendering.paints import any_colour, paint
from scripts.rendering.sprite import Sprite, corners, regular_polygon


def speed(rng: Random, highest: int) -> int:
    """Every multiple of five is equally likely; a few odd values keep the units digit honest."""
    return rng.randint(3, 99) if rng.random() < 0.07 else 5 * rng.randint(1, highest // 5)


def round_limit(rng: Random, value: int | None = None) -> Sprite:
    value = value or speed(rng, 140)
    style = rng.random()
    if style < 0.12:
        sprite = ring(rng, Face.ROUND_LIMIT, value, paint(rng, "black"))
        write_on_disc(rng, sprite, str(value), paint(rng, "white", "white", "yellow"))
        if rng.random() < 0.7:  # from afar the lamps run together
            as_lamps(rng, sprite)
        return sprite
    sprite, ink = ring(rng, Face.ROUND_LIMIT, value), paint(rng, *["black"] * 12, "blue", "blue", "grey")
    write_on_disc(rng, sprite, str(value), ink, lift=9 if style < 0.2 else 0)
    if style < 0.2:
        sprite.write(
            rng.choice(("km/h", "km/h", "km", "MPH")),
            pick_sign_font(rng),
            (MID, SIZE * 0.72),
            rng.uniform(11, 18),
            54,
            ink,
        )
    return sprite


def speed_limit_panel(rng: Random, value: int | None = None) -> Sprite:
    value, style = value or speed(rng, 85), rng.random()
    rows = small("SPEED", "LIMIT") + large(value)
    if style > 0.8:  # Oregon, California, the metric signs of the border, and their like
        above = rng.choice((("SPEED",), ("MAXIMUM", "SPEED"), ("SPEED", "LIMIT")))
        below = rng.choice((["km/h"], ["MPH"])) if "LIMIT" in above else []
        rows = small(*above) + large(value) + small(*below)
    elif style < 0.1:
        sprite = white_panel(rng, [*rows[:2], ("", 0.48)], Face.SPEED_LIMIT_PANEL, value)
        top, bottom = sprite.height - 78, sprite.height - 10
        sprite.polygon(corners(12, top, SIZE - 12, bottom), paint(rng, "black"))
        lamps = paint(rng, "white", "white", "yellow")
        sprite.write(str(value), pick_sign_font(rng), (MID, (top + bottom) / 2), 50, 90, lamps)
        as_lamps(rng, sprite, slice(top, bottom))
        return sprite
    if style < 0.15:
        return panel(rng, rows, paint(rng, "black"), paint(rng, "white"), Face.SPEED_LIMIT_PANEL, value)
    return white_panel(rng, rows, Face.SPEED_LIMIT_PANEL, value)


def conditional_limit_panel(rng: Random) -> Sprite:
    value = speed(rng, 70)
    above, below = rng.choice(
        ((["SCHOOL"], ["WHEN", "FLASHING"]), (["SCHOOL"], []), (["TRUCK"], []), ([], ["WHEN", "FLASHING"]))
    )
    return white_panel(
        rng, small(*above, "SPEED", "LIMIT") + large(value) + small(*below), Face.SPEED_LIMIT_PANEL, value
    )


def maximum_panel(rng: Random, value: int | None = None) -> Sprite:
    value = value or speed(rng, 120)
    below = rng.choice(([], [], [], ["km/h"], ["BEGINS"]))
    rows = [*small("MAXIMUM"), (str(value), rng.uniform(0.42, 0.58)), *small(*below)]
    ground = paint(rng, *["white"] * 5, "orange")
    return panel(rng, rows, ground, paint(rng, "black"), Face.MAXIMUM_PANEL, value)


def black_ring(rng: Random, value: int | None = None) -> Sprite:
    """An end, or in Australia a limit ahead if its board says so."""
    value = value or speed(rng, 110)
    sprite, ink = Sprite.blank(SIZE, SIZE, Face.BLACK_RING, value), paint(rng, "black", "black", "black", "grey")
    sprite.disc(MID, MID, MID, ink)
    sprite.disc(MID, MID, MID * rng.uniform(0.76, 0.9), paint(rng, *["white"] * 9, "yellow"))
    write_on_disc(rng, sprite, str(value), ink)
    return sprite


def end_disc(rng: Random) -> Sprite:
    """A diagonal band or stripes, with or without the old number. Rims run from none to China's thick one."""
    sprite, ink = Sprite.blank(SIZE, SIZE, Face.LIMIT_END), paint(rng, "black", "black", "grey")
    ground, rim = paint(rng, *["white"] * 7, "yellow"), rng.choice((0, 2, 3, 4, 7, 10, 13))
    sprite.disc(MID, MID, MID, ink)
    sprite.disc(MID, MID, MID - rim, ground)
    is_numbered = rng.random() < 0.8
    is_hairline = is_numbered and rng.random() < 0.35  # China's run behind a black number, and vanish with distance
    stripes, lean = rng.choice((4, 5) if is_hairline else (1, 3, 4, 5, 5, 5)), np.radians(rng.uniform(40, 62))
    spread = rng.uniform(9, 18) if stripes == 1 and is_numbered else rng.uniform(14, 32)
    thickness = (
        rng.uniform(0.5, 1.6) if is_hairline else spread / stripes * (1 if stripes == 1 else rng.uniform(0.28, 0.6))
    )
    if is_numbered:
        write_on_disc(rng, sprite, str(speed(rng, 130)), paint(rng, "black", "black" if is_hairline else "grey"))
    along, across = np.array([np.cos(lean), -np.sin(lean)]) * 61, np.array([np.sin(lean), np.cos(lean)])
    if rng.random() < 0.1:  # where traffic keeps left, some lean the other way
        along[0], across[0] = -along[0], -across[0]
    for offset in (np.arange(stripes) - (stripes - 1) / 2) * spread / stripes:
        middle = MID + across * offset
        sprite.stroke(
            tuple(middle - along), tuple(middle + along), thickness, paint(rng, "grey" if is_hairline else "black")
        )
    if is_hairline and rim >= 7:
        sprite.face = Face.BLACK_RING
    return sprite


def limit_end(rng: Random) -> Sprite:
    if rng.random() < 0.88:
        return end_disc(rng)
    value = speed(rng, 65)
    forms = (
        small("END", "SCHOOL", "SPEED", "LIMIT"),
        small("END") + large(value) + small("MPH"),
        small("END", "SPEED", "LIMIT") + large(value),
        small("END", f"{value} MILE", "SPEED"),
    )
    return white_panel(rng, rng.choice(forms), Face.LIMIT_END)


def struck_limit(rng: Random) -> Sprite:
    """A limit cancelled with a cross or a bar of tape, as at road works."""
    sprite = rng.choice((round_limit, round_limit, round_limit, speed_limit_panel, maximum_panel))(rng)
    colour, width = paint(rng, "orange", "orange", "black", "red", "yellow", "grey"), rng.uniform(6, 17)
    middle, reach = np.array([MID, sprite.height / 2]), np.array([MID, sprite.height / 2]) * rng.uniform(0.62, 0.85)
    for lean in rng.choice(((1, -1), (1, -1), (1, -1), (1,), (-1,))):
        half = reach * (1, lean * rng.uniform(0.75, 1.15))
        sprite.stroke(tuple(middle - half), tuple(middle + half), width, colour)
    sprite.face, sprite.value = Face.STRUCK_LIMIT, None
    return sprite


def advisory(rng: Random, value: int | None = None) -> Sprite:
    value = value or speed(rng, 80)
    if rng.random() < 0.15:
        return panel(rng, large(value) + small("km/h"), paint(rng, "blue"), paint(rng, "white"), Face.ADVISORY, value)
    rows = (
        small(*rng.choice(([], [], [], ["EXIT"], ["RAMP"]))) + large(value) + small(rng.choice(("MPH", "MPH", "km/h")))
    )
    return panel(
        rng, rows, paint(rng, "yellow", "yellow", "yellow", "orange"), paint(rng, "black"), Face.ADVISORY, value
    )


def limit_ahead(rng: Random, value: int | None = None) -> Sprite:
    value, style = value or speed(rng, 70), rng.random()
    if style < 0.15:
        return white_panel(
            rng, [("^", 0.3), *small("MAXIMUM"), *large(value)][:: rng.choice((1, 1, -1))], Face.LIMIT_AHEAD, value
        )
    if style < 0.3:
        above = rng.choice((("REDUCED", "SPEED"), ("SPEED", "LIMIT")))
        return white_panel(rng, small(*above) + large(value) + small("AHEAD"), Face.LIMIT_AHEAD, value)
    sprite = diamond(rng, Face.LIMIT_AHEAD, paint(rng, "yellow", "yellow", "yellow", "lime", "orange"), value)
    pictured = white_panel(rng, small("SPEED", "LIMIT") + large(value), Face.LIMIT_AHEAD)
    width, middle = rng.uniform(58, 76), rng.uniform(98, 108)
    sprite.add(pictured, 96, middle, width)
    top, tip = middle - width * pictured.height / SIZE / 2 - rng.uniform(2, 6), rng.uniform(14, 24)
    head, stem, neck = rng.uniform(17, 27), rng.uniform(6, 13), tip + (top - tip) * rng.uniform(0.55, 0.75)
    right = np.array([(0, tip), (head, neck), (stem, neck), (stem, top)])
    sprite.polygon(np.concatenate([right, right[::-1] * (-1, 1)]) + np.array((96, 0)), paint(rng, "black"))
    return sprite


def minimum(rng: Random) -> Sprite:
    value = speed(rng, 110)
    if rng.random() < 0.45:
        forms = (
            small("MINIMUM", "SPEED") + large(value),
            small("MINIMUM") + large(value),
            large(value) + small("MINIMUM"),
        )
        return white_panel(rng, rng.choice(forms), Face.MINIMUM, value)
    sprite = blue_disc(rng, Face.MINIMUM, value)
    write_on_disc(rng, sprite, str(value), paint(rng, "white"))
    if rng.random() < 0.2:
        sprite.stroke((20, 108), (108, 20), 11, paint(rng, "red"))
    return sprite


def obscure(rng: Random, sprite: Sprite) -> Sprite:
    """Hide enough of a limit's number that it could be another."""
    quad = next(quad for word, quad in sprite.words if word == str(sprite.value))
    (left, top), (right, bottom), digits = quad[0], quad[2], len(str(sprite.value))
    hidden = (right - left) / digits * rng.uniform(0.55, 1.4)
    colour = any_colour(rng) if rng.random() < 0.5 else (rng.randint(20, 170),) * 3
    reach = rng.choice((4, 15, SIZE))
    side = rng.choice(("left", "right", "pole", "pole", "pole", "top", "bottom"))
    pole = left + (right - left) * (rng.randrange(digits) + rng.uniform(0.3, 0.7)) / digits
    cover = {
        "pole": (pole - hidden / 2, -9, pole + hidden / 2, sprite.height + 9),
        "left": (left - reach, top - reach, left + hidden, bottom + reach),
        "right": (right - hidden, top - reach, right + reach, bottom + reach),
        "top": (left - reach, top - reach, right + reach, top + (bottom - top) * rng.uniform(0.5, 0.8)),
        "bottom": (left - reach, bottom - (bottom - top) * rng.uniform(0.5, 0.8), right + reach, bottom + reach),
    }[side]
    if rng.random() < 0.15:  # snow, paint or a sticker over the whole number
        outline = regular_polygon(0, 0, 1, 24, 0) * (right - left, bottom - top) * rng.uniform(0.58, 0.75)
        sprite.polygon(outline + quad.mean(0), paint(rng, "grey", "silver", "silver", "black", "brown", "green"))
        side = "top"
    elif rng.random() < 0.7:
        sprite.polygon(corners(*cover) + [[rng.uniform(-3, 3)] * 2 for _ in range(4)], colour)
    else:
        for _ in range(45):
            x = rng.uniform(max(cover[0], left - 14), min(cover[2], right + 14))
            y = rng.uniform(max(cover[1], top - 14), min(cover[3], bottom + 14))
            sprite.disc(x, y, rng.uniform(4, 9), (rng.randrange(60), rng.randrange(40, 140), rng.randrange(90)))
    span = (0, cover[0]) if cover[0] > sprite.width - cover[2] else (cover[2], sprite.width)
    clear = None if side in ("top", "bottom") else corners(span[0], 0, span[1], sprite.height)
    return Sprite(sprite.pixels, Face.OBSCURED_LIMIT, None, [w for w in sprite.words if w[1] is not quad], clear)


def obscured_limit(rng: Random) -> Sprite:
    draw = rng.choice((round_limit, round_limit, speed_limit_panel, maximum_panel))
    # Without its first digit, 120 is a legal 20.
    return obscure(rng, draw(rng, 5 * rng.randint(20, 28) if draw is round_limit and rng.random() < 0.4 else None))
