"""Draws North American and European road signs, and the things that are mistaken for them."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

import cv2
import numpy as np

from edge_app.vision.faces import Face
from scripts.rendering import vocabulary
from scripts.rendering.lettering import pick_font, pick_sign_font
from scripts.rendering.sprite import Colour, Sprite, corners, regular_polygon

SIZE = 128
MID = SIZE / 2
PAINTS = {
    "white": (238, 238, 238), "black": (22, 22, 22), "red": (40, 32, 200), "blue": (175, 80, 15),
    "yellow": (25, 200, 240), "green": (70, 115, 10), "orange": (25, 120, 240), "brown": (30, 60, 105),
    "grey": (125, 125, 125), "lime": (50, 240, 200),
}  # fmt: skip
Row = tuple[str, float]
"""A line of a panel, and its cap height as a share of the panel's width."""


def paint(rng: Random, *names: str) -> Colour:
    """One of the named paints, as weathering and cameras vary it."""
    name = rng.choice(names)
    spread, fade = (7, 0.0) if name in ("white", "black", "grey") else (22, rng.random() ** 3 * 0.4)
    b, g, r = (int(min(max(c + (215 - c) * fade + rng.uniform(-spread, spread), 0), 255)) for c in PAINTS[name])
    return b, g, r


def any_colour(rng: Random) -> Colour:
    if rng.random() < 0.6:
        return paint(rng, *PAINTS, "white", "white", "black")
    return rng.randrange(256), rng.randrange(256), rng.randrange(256)


def contrasting(rng: Random, ground: Colour, least: float = 60) -> Colour:
    while True:
        colour = any_colour(rng)
        if abs(np.dot(np.subtract(colour, ground), (0.114, 0.587, 0.299))) > least:
            return colour


def speed(rng: Random, highest: int) -> int:
    """Every multiple of five is equally likely; a few odd values keep the units digit honest."""
    return rng.randint(3, 99) if rng.random() < 0.07 else 5 * rng.randint(1, highest // 5)


def panel(rng: Random, rows: list[Row], ground: Colour, ink: Colour, face: Face, value: int | None = None) -> Sprite:
    heights = [share * SIZE * rng.uniform(0.9, 1.1) for _, share in rows]
    gap, margin = SIZE * rng.uniform(0.06, 0.1), SIZE * rng.uniform(0.1, 0.17)
    sprite = Sprite.blank(SIZE, sum(heights) + gap * (len(rows) - 1) + 2 * margin, face, value)
    radius, inset = rng.uniform(1, 9), rng.uniform(0, 4)
    sprite.board(0, radius, ground)
    if rng.random() < 0.9:
        sprite.board(inset, radius, ink)
        sprite.board(inset + rng.uniform(1.5, 4), radius * 0.7, ground)
    font, y = pick_sign_font(rng, 0.7), margin
    for (text, _), height in zip(rows, heights, strict=True):
        if text == "^":
            sprite.arrow(MID, y + height / 2, height * 1.1, -90, ink)
        elif text:
            width = SIZE * rng.uniform(0.72, 0.86)
            sprite.write(
                text,
                font,
                (MID, y + height / 2),
                height,
                width,
                ink,
                rng.uniform(0, 0.12),
                thicken_px=rng.choice((0, 0, 0, 1, 2)),
            )
        y += height + gap
    return sprite


def white_panel(rng: Random, rows: list[Row], face: Face, value: int | None = None) -> Sprite:
    return panel(rng, rows, paint(rng, "white"), paint(rng, "black"), face, value)


def small(*lines: str) -> list[Row]:
    return [(line, 0.16) for line in lines]


def large(value: int | str) -> list[Row]:
    return [(str(value), 0.42)]


def ring(rng: Random, face: Face, value: int | None = None, ground: Colour | None = None) -> Sprite:
    sprite, rim = Sprite.blank(SIZE, SIZE, face, value), rng.choice((0, 1.5, 3))
    sprite.disc(MID, MID, MID, paint(rng, "white", "grey"))
    sprite.disc(MID, MID, MID - rim, paint(rng, "red"))
    sprite.disc(MID, MID, MID * rng.uniform(0.7, 0.83), ground or paint(rng, *["white"] * 7, "yellow"))
    return sprite


def write_on_disc(rng: Random, sprite: Sprite, text: str, ink: Colour, lift: float = 0.0) -> None:
    height = SIZE * rng.uniform(0.33, 0.47) * (0.9 if len(text) > 2 else 1) * (0.88 if lift else 1)
    width = SIZE * (rng.uniform(0.6, 0.7) if len(text) > 2 else rng.uniform(0.48, 0.62))
    sprite.write(
        text,
        pick_sign_font(rng, 0.4),
        (MID, MID - lift),
        height,
        width,
        ink,
        rng.uniform(-0.02, 0.1),
        thicken_px=rng.choice((0, 0, 1, 2, 3)),
    )


def as_lamps(rng: Random, sprite: Sprite, rows: slice = slice(None)) -> None:
    """Break bright paint into the dots of a lit sign, with their glow."""
    pitch, lit = rng.randint(3, 5), sprite.pixels[rows, :, :3]
    dots = cv2.resize(lit, None, fx=1 / pitch, fy=1 / pitch, interpolation=cv2.INTER_AREA)
    grid = cv2.resize(dots, lit.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    grid[::pitch] //= 3
    grid[:, ::pitch] //= 3
    glow = cv2.addWeighted(grid, 1.0, cv2.GaussianBlur(grid, (0, 0), 2), rng.uniform(0.3, 1.2), 0)
    lit[:] = np.minimum(glow, sprite.pixels[rows, :, 3:])


def round_limit(rng: Random, value: int | None = None) -> Sprite:
    value = value or speed(rng, 140)
    style = rng.random()
    if style < 0.12:
        sprite = ring(rng, Face.ROUND_LIMIT, value, paint(rng, "black"))
        write_on_disc(rng, sprite, str(value), paint(rng, "white", "white", "yellow"))
        as_lamps(rng, sprite)
        return sprite
    sprite, ink = ring(rng, Face.ROUND_LIMIT, value), paint(rng, *["black"] * 12, "blue")
    write_on_disc(rng, sprite, str(value), ink, lift=9 if style < 0.18 else 0)
    if style < 0.18:
        sprite.write(rng.choice(("km/h", "km")), pick_sign_font(rng), (MID, SIZE * 0.72), 14, 50, ink)
    return sprite


def speed_limit_panel(rng: Random, value: int | None = None) -> Sprite:
    value, style = value or speed(rng, 85), rng.random()
    rows = small("SPEED", "LIMIT") + large(value)
    if style < 0.1:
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
    return white_panel(rng, rows, Face.MAXIMUM_PANEL, value)


def limit_end(rng: Random) -> Sprite:
    if rng.random() < 0.2:
        value = speed(rng, 65)
        forms = (
            small("END", "SCHOOL", "SPEED", "LIMIT"),
            small("END") + large(value) + small("MPH"),
            small("END", "SPEED", "LIMIT") + large(value),
            small("END", f"{value} MILE", "SPEED"),
        )
        return white_panel(rng, rng.choice(forms), Face.LIMIT_END)
    sprite, ink = Sprite.blank(SIZE, SIZE, Face.LIMIT_END), paint(rng, "black", "black", "grey")
    ground = paint(rng, *["white"] * 7, "yellow")
    sprite.disc(MID, MID, MID, ink)
    sprite.disc(MID, MID, MID - rng.choice((0, 2, 3, 4, 11)), ground)
    if rng.random() < 0.75:
        write_on_disc(rng, sprite, str(speed(rng, 130)), paint(rng, "grey", "grey", "black"))
    stripes, spread, lean = rng.choice((1, 3, 4, 5, 5)), rng.uniform(13, 26), np.radians(rng.uniform(42, 58))
    along, across = np.array([np.cos(lean), -np.sin(lean)]) * 62, np.array([np.sin(lean), np.cos(lean)])
    for offset in (np.arange(stripes) - (stripes - 1) / 2) * spread / stripes:
        middle = MID + across * offset
        sprite.stroke(tuple(middle - along), tuple(middle + along), spread / stripes * 0.55, paint(rng, "black"))
    return sprite


def stop(rng: Random) -> Sprite:
    sprite, white = Sprite.blank(SIZE, SIZE, Face.STOP), paint(rng, "white")
    sprite.polygon(regular_polygon(MID, MID, 69, 8, 22.5), white)
    sprite.polygon(regular_polygon(MID, MID, rng.uniform(62, 67), 8, 22.5), paint(rng, "red"))
    text = rng.choice(["STOP"] * 12 + ["ALTO", "PARE"])
    sprite.write(text, pick_sign_font(rng), (MID, MID), rng.uniform(36, 48), rng.uniform(96, 110), white)
    return sprite


def triangle(rng: Random, face: Face, inner: float, points_down: bool = False) -> Sprite:
    sprite = Sprite.blank(SIZE, 112, face)
    y, turn = (37, 90) if points_down else (75, -90)
    sprite.polygon(regular_polygon(MID, y, 74, 3, turn), paint(rng, "white", "red"))
    sprite.polygon(regular_polygon(MID, y, 70, 3, turn), paint(rng, "red"))
    sprite.polygon(regular_polygon(MID, y, inner, 3, turn), paint(rng, *["white"] * 5, "yellow"))
    return sprite


def give_way(rng: Random) -> Sprite:
    lettered = rng.random() < 0.4
    sprite = triangle(rng, Face.YIELD, rng.uniform(36, 42) if lettered else rng.uniform(44, 56), points_down=True)
    if lettered:
        sprite.write("YIELD", pick_sign_font(rng), (MID, 28), 11, 44, paint(rng, "red", "black"))
    return sprite


def no_entry(rng: Random) -> Sprite:
    sprite, white, lettered = Sprite.blank(SIZE, SIZE, Face.NO_ENTRY), paint(rng, "white"), rng.random() < 0.35
    if lettered:
        sprite.board(0, 6, white)
    sprite.disc(MID, MID, MID, white)
    sprite.disc(MID, MID, MID - rng.uniform(0, 4), paint(rng, "red"))
    sprite.stroke((14, MID), (SIZE - 14, MID), rng.uniform(18, 26), white)
    if lettered:
        font = pick_sign_font(rng)
        sprite.write("DO NOT", font, (MID, 36), 17, 80, white)
        sprite.write("ENTER", font, (MID, 92), 17, 76, white)
    return sprite


def diamond(rng: Random, face: Face, ground: Colour, value: int | None = None) -> Sprite:
    sprite, half = Sprite.blank(SIZE * 1.5, SIZE * 1.5, face, value), MID * 1.5
    for radius, colour in ((half, ground), (half - 4, paint(rng, "black")), (half - 7, ground)):
        sprite.polygon(regular_polygon(half, half, radius, 4, 0), colour)
    return sprite


def pictogram(rng: Random, sprite: Sprite, x: float, y: float, reach: float, ink: Colour) -> None:
    """Arrows, or strokes and blobs that stand for any vehicle, person or animal."""
    if rng.random() < 0.35:
        sprite.arrow(x, y, reach * 2, rng.randrange(0, 360, 45), ink)
        return
    for _ in range(rng.randint(2, 6)):
        a, b = ((x + rng.uniform(-reach, reach), y + rng.uniform(-reach, reach) * 0.8) for _ in range(2))
        if rng.random() < 0.3:
            sprite.disc(*a, reach * rng.uniform(0.15, 0.35), ink)
        else:
            sprite.stroke(a, b, reach * rng.uniform(0.15, 0.6), ink)


def road_work(rng: Random) -> Sprite:
    ink = paint(rng, "black")
    if rng.random() < 0.5:
        sprite, x, y, unit = triangle(rng, Face.ROAD_WORK, 52), MID, 78, 2.0
    else:
        sprite, x, y, unit = diamond(rng, Face.ROAD_WORK, paint(rng, "orange")), 96, 96, 4.2
        if rng.random() < 0.6:
            font = pick_sign_font(rng)
            for row, text in enumerate(("ROAD", "WORK", rng.choice(("AHEAD", "500 FT", "1 MILE")))):
                sprite.write(text, font, (x, y + (row - 1) * 31), 22, 96, ink)
            return sprite
    sprite.disc(x + unit, y - 9 * unit, 2 * unit, ink)
    digger = ((0, -6, -4, 0, 4), (-4, 0, -7, 9, 2), (-4, 0, -1, 9, 2), (0, -6, 2, 0, 1.5), (-6, -4, 6, 5, 1))
    for x0, y0, x1, y1, width in digger:
        sprite.stroke((x + x0 * unit, y + y0 * unit), (x + x1 * unit, y + y1 * unit), width * unit, ink)
    sprite.polygon(np.array([(2, 9), (8, 2), (13, 9)]) * unit + (x, y), ink)
    return sprite


def size_limit(rng: Random) -> Sprite:
    """Height, or the width limit that looks like it."""
    ink = paint(rng, "black")
    if rng.random() < 0.25:
        sprite = diamond(rng, Face.HEIGHT_LIMIT, paint(rng, "yellow"))
        sprite.write(f"{rng.randint(8, 16)}'-{rng.randint(0, 11)}\"", pick_sign_font(rng), (96, 96), 38, 124, ink)
        sprite.arrow(96, 48, 40, -90, ink)
        sprite.arrow(96, 144, 40, 90, ink)
        return sprite
    upright = rng.random() < 0.7
    sprite = ring(rng, Face.HEIGHT_LIMIT if upright else Face.SYMBOL)
    text = (
        f"{rng.randint(2, 5)}{rng.choice(('', *(f'{m}{d}' for m in '.,' for d in range(10))))}{rng.choice(('m', ' m'))}"
    )
    sprite.write(text, pick_sign_font(rng, 0.4), (MID, MID), rng.uniform(26, 40), 80 if upright else 58, ink, space=0.1)
    for heading in (90, 270) if upright else (0, 180):
        centre = MID - 42 * np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading))])
        sprite.polygon(regular_polygon(*centre, rng.uniform(10, 14), 3, heading), ink)
    return sprite


def weight_limit(rng: Random) -> Sprite:
    tons = rng.choice((speed(rng, 45), rng.randint(2, 44)))
    if rng.random() < 0.35:
        rows = small(*rng.choice((("WEIGHT", "LIMIT"), ("LOAD", "LIMIT"), ("MAXIMUM",))))
        rows += [(str(tons), rng.uniform(0.2, 0.4)), *small(rng.choice(("TONS", "tonnes")))]
        return white_panel(rng, rows, Face.WEIGHT_LIMIT)
    sprite, ink, font = ring(rng, Face.WEIGHT_LIMIT), paint(rng, "black"), pick_sign_font(rng, 0.4)
    text = rng.choice((str(tons), f"{rng.randint(2, 9)}{rng.choice('.,')}5"))
    height, half = rng.uniform(34, 50), min(len(text) * 15, 31)
    sprite.write(text, font, (MID - 9, MID), height, half * 2, ink)
    unit = rng.uniform(0.55, 1) * height
    sprite.write(rng.choice("ttT"), font, (MID + half + 2, MID + (height - unit) / 2), unit, 17, ink)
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


def blue_disc(rng: Random, face: Face, value: int | None = None) -> Sprite:
    sprite = Sprite.blank(SIZE, SIZE, face, value)
    sprite.disc(MID, MID, MID, paint(rng, "white"))
    sprite.disc(MID, MID, MID - rng.uniform(0, 4), paint(rng, "blue"))
    return sprite


def route(rng: Random) -> Sprite:
    value = rng.choice((speed(rng, 130), rng.randint(1, 499)))
    sprite, font = Sprite.blank(SIZE, SIZE, Face.ROUTE, value), pick_sign_font(rng)
    white, ink, style = paint(rng, "white"), paint(rng, "black"), rng.randrange(5)
    right = np.array([(0, -58), (22, -52), (44, -60), (60, -40), (56, -10), (56, 18), (36, 46), (0, 62)], float)
    shield = np.concatenate([right, right[::-1] * (-1, 1)])
    if style == 0:
        sprite.polygon(shield * 1.04 + MID, white)
        sprite.polygon(shield * 0.97 + MID, paint(rng, "blue"))
        sprite.polygon(np.minimum(shield * 0.97, (99, -28)) + MID, paint(rng, "red"))
        sprite.write("INTERSTATE", font, (MID, 26), 10, 88, white)
        ink = white
    elif style == 4:
        rows = small(rng.choice(("ROUTE", "STATE", "COUNTY", "TEXAS", "ILLINOIS", "HWY", "OHIO", "INDIANA"))) + large(
            value
        )
        return white_panel(rng, rng.choice((rows, rows[::-1], rows[1:])), Face.ROUTE, value)
    else:
        if rng.random() < 0.8:
            sprite.board(0, 6, ink)
        outline = (shield, regular_polygon(0, 0, 60, 40, 0), regular_polygon(0, 4, 66, rng.randint(4, 7), -90))
        sprite.polygon(outline[style - 1] * 0.96 + MID, white)
    sprite.write(str(value), font, (MID, MID + rng.uniform(-2, 8)), rng.uniform(42, 58), 92, ink)
    return sprite


def parking(rng: Random) -> Sprite:
    if rng.random() < 0.5:
        return panel(rng, [("P", 0.68)], paint(rng, "blue"), paint(rng, "white"), Face.PARKING)
    rows = [
        (rng.choice(("NO", "2 HR", "30 MIN")), 0.28),
        *small("PARKING", *rng.choice((("ANY", "TIME"), ("8AM-6PM",)))),
    ]
    return panel(rng, rows, paint(rng, "white"), paint(rng, "red", "green"), Face.PARKING)


def symbol(rng: Random) -> Sprite:
    """Warnings, prohibitions and instructions that carry no number."""
    style, black = rng.randrange(7), paint(rng, "black")
    if style <= 1:
        sprite = ring(rng, Face.SYMBOL, ground=paint(rng, "white", "white", "white", "blue"))
        if rng.random() < 0.3:  # no overtaking: two blobs side by side, much like two digits
            for x, colour in ((44, paint(rng, "red", "black")), (84, black)):
                sprite.polygon(corners(x - 16, 60, x + 16, 78), colour)
                sprite.polygon(corners(x - 11, rng.uniform(42, 50), x + 11, 62), colour)
        elif rng.random() < 0.25:
            write_on_disc(rng, sprite, rng.choice(("P", "E", "BUS", "ZOLL", "TAXI", "U", "STOP")), black)
        elif rng.random() < 0.9:
            pictogram(rng, sprite, MID, MID, 30, black)
        if rng.random() < 0.45:
            sprite.stroke((24, 24), (104, 104), 11, paint(rng, "red"))
    elif style == 2:
        sprite = triangle(rng, Face.SYMBOL, rng.uniform(46, 56))
        pictogram(rng, sprite, MID, 78, 17, black)
    elif style == 3:
        sprite = blue_disc(rng, Face.SYMBOL)
        pictogram(rng, sprite, MID, MID, 38, paint(rng, "white"))
    elif style == 4:
        sprite = diamond(rng, Face.SYMBOL, paint(rng, "yellow", "yellow", "lime"))
        pictogram(rng, sprite, 96, 96, 42, black)
    elif style == 5:
        sprite = panel(rng, [("", 0.72)], paint(rng, "blue"), paint(rng, "white"), Face.SYMBOL)
        sprite.polygon(regular_polygon(MID, 76, 56, 3, -90), paint(rng, "white"))
        pictogram(rng, sprite, MID, 78, 20, black)
    else:
        sprite = white_panel(rng, [("", rng.uniform(0.7, 1))], Face.SYMBOL)
        pictogram(rng, sprite, MID, sprite.height / 2, 40, black)
    return sprite


PLAQUES = (
    "SCHOOL", "WHEN|FLASHING", "WHEN|CHILDREN|ARE PRESENT", "WORK|ZONE", "ALL WAY", "ONE WAY", "DETOUR",
    "bei Nässe", "22-6 h", "7:30-8:30 AM|MON-FRI", "NORTH", "WEST", "KEEP|RIGHT", "NO|TURN|ON RED",
    "ROAD|CLOSED", "DO|NOT|PASS", "RIGHT LANE|MUST|TURN RIGHT", "SPEED|ZONE|AHEAD", "300 m", "WRONG|WAY",
)  # fmt: skip
NUMBER_HEADINGS = ("EXIT", "TRUCKS", "NIGHT", "YOUR|SPEED", "MILE", "GATE", "BUS|STOP", "SAVE", "ONLY", "LANE")


def lettered_panel(rng: Random) -> Sprite:
    """Plaques, notices, and boards that put a number under something other than SPEED LIMIT."""
    style = rng.random()
    if style < 0.3:
        rows = small(*rng.choice(PLAQUES).split("|"))
    elif style < 0.6:
        rows = small(*rng.choice(NUMBER_HEADINGS).split("|")) + large(speed(rng, 95))
    else:
        rows = small(
            *(vocabulary.word(rng).upper().encode("ascii", "ignore").decode() or "A" for _ in range(rng.randint(1, 4)))
        )
        rows += large(speed(rng, 95)) if rng.random() < 0.4 else []
    ground = rng.choice(["white"] * 5 + ["yellow", "green", "orange", "black", "blue", "red"])
    ink = "black" if ground in ("white", "yellow", "orange") else "white"
    return panel(rng, rows, paint(rng, ground), paint(rng, ink), Face.LETTERED_PANEL)


def plaque(rng: Random) -> Sprite:
    text = rng.choice((rng.choice(PLAQUES), rng.choice(PLAQUES), "SCHOOL", "TRUCKS", rng.choice(vocabulary.ROAD_WORDS)))
    ground = paint(rng, "white", "white", "white", "lime", "yellow", "orange")
    return panel(rng, small(*text.split("|")), ground, paint(rng, "black"), Face.LETTERED_PANEL)


def junction_number(rng: Random) -> Sprite:
    """A number in a thin ring on a guide sign, or on a road's coloured tag."""
    ground, value = (
        paint(rng, "blue", "blue", "green", "red", "yellow", "black"),
        rng.choice((speed(rng, 130), rng.randint(1, 99))),
    )
    ink = paint(rng, "black" if ground[1] > 170 else "white")
    if rng.random() < 0.5:
        return panel(rng, [(f"{rng.choice(('', 'A', 'E', 'N', 'M'))}{value}", 0.3)], ground, ink, Face.ROUTE, value)
    sprite, ground = Sprite.blank(SIZE, SIZE, Face.ROUTE, value), paint(rng, "blue", "green")
    sprite.disc(MID, MID, MID, ground)
    sprite.disc(MID, MID, MID - 3, paint(rng, "white"))
    sprite.disc(MID, MID, MID - rng.uniform(7, 12), ground)
    write_on_disc(rng, sprite, str(value), paint(rng, "white"))
    return sprite


def distance_plaque(rng: Random) -> Sprite:
    text = f"{rng.choice((speed(rng, 95), 50 * rng.randint(1, 18)))} {rng.choice(('m', 'm', 'M', 'km', 'FT', 't'))}"
    return white_panel(rng, [(text, rng.uniform(0.2, 0.3))], Face.LETTERED_PANEL)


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
    if rng.random() < 0.7:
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


SIGNS: dict[Callable[[Random], Sprite], float] = {
    round_limit: 24, speed_limit_panel: 14, conditional_limit_panel: 2, maximum_panel: 5, limit_end: 5, stop: 4,
    give_way: 2, no_entry: 2, road_work: 2, size_limit: 4, weight_limit: 4, advisory: 3, limit_ahead: 6,
    minimum: 4, route: 5, parking: 1.5, symbol: 9, lettered_panel: 9, obscured_limit: 11, junction_number: 2,
    distance_plaque: 2, plaque: 3,
}  # fmt: skip


def any_sign(rng: Random) -> Sprite:
    return rng.choices(list(SIGNS), list(SIGNS.values()))[0](rng)


def text_block(rng: Random) -> Sprite:
    """A guide sign, a shop board, or bare lettering for a wall."""
    guide, count = rng.random() < 0.35, rng.choice((1, 1, 2, 2, 3, 4, 5))
    lines = [vocabulary.phrase(rng) if rng.random() < 0.96 else vocabulary.foreign_word(rng) for _ in range(count)]
    caps = [32 * (rng.uniform(0.55, 1) if rng.random() < 0.4 else 1) for _ in lines]
    pitch, margin = rng.uniform(1.3, 2.0), rng.uniform(6, 40)
    tracking = rng.choice((0, 0, 0.03, 0.08, rng.uniform(-0.04, 0.3)))
    width = max(len(line) * cap * (0.85 + tracking) for line, cap in zip(lines, caps, strict=True)) + 2 * margin
    sprite = Sprite.blank(width, sum(caps) * pitch + 2 * margin, Face.NOT_A_SIGN)
    ground = paint(rng, "green", "green", "blue", "blue", "white", "yellow", "brown") if guide else any_colour(rng)
    ink = contrasting(rng, ground, 90 if guide else 45)
    if guide or rng.random() < 0.6:
        sprite.board(0, rng.uniform(1, 8), rng.choice((ink, ground)))
        sprite.board(rng.uniform(1, 4), 4, ground)
    font, y = pick_font(rng, "".join(lines[0].split()), "road" if guide and rng.random() < 0.7 else None), margin
    shadow, outline = [(rng.uniform(-3, 3), rng.uniform(1, 3))], [(-2, -1), (2, -1), (0, 2)]
    edging, edge_ink = [] if guide else rng.choice(([], [], [], shadow, outline)), contrasting(rng, ink, 45)
    for line, cap in zip(lines, caps, strict=True):
        if rng.random() < 0.2 or not font.characters.issuperset(line):
            font = pick_font(rng, line)
        if count > 1 and rng.random() < 0.1:
            pictogram(rng, sprite, width * rng.uniform(0.2, 0.8), y + cap * pitch / 2, cap * 0.6, ink)
        else:
            centre = (width / 2, y + cap * pitch / 2)
            layout, written = (tracking, rng.uniform(0.3, 0.7)), len(sprite.words)
            for dx, dy in edging:
                sprite.write(line, font, (centre[0] + dx, centre[1] + dy), cap, width - 2 * margin, edge_ink, *layout)
            del sprite.words[written:]
            sprite.write(line, font, centre, cap, width - 2 * margin, ink, *layout)
        y += cap * pitch
    return sprite


def clutter(rng: Random) -> Sprite:
    """Railings, windows, lamps and wheels: regular like text or round like signs, but neither."""
    sprite, colour, style = Sprite.blank(SIZE * 2, SIZE, Face.NOT_A_SIGN), any_colour(rng), rng.randrange(5)
    pitch = rng.uniform(8, 30)
    if style == 0:
        height = rng.uniform(20, SIZE)
        for x in np.arange(0, SIZE * 2, pitch):
            sprite.stroke((x, 0), (x + rng.uniform(-1, 1), height), pitch * 0.3, colour)
        for y in rng.sample((2, height / 2, height - 2), rng.randint(0, 2)):
            sprite.stroke((0, y), (SIZE * 2, y), 3, colour)
    elif style == 1:
        sprite.board(0, 1, any_colour(rng))
        for x in np.arange(4, SIZE * 2, pitch):
            for y in np.arange(4, SIZE, pitch * 1.7):
                sprite.polygon(corners(x, y, x + pitch * rng.uniform(0.5, 0.7), y + pitch), colour)
    elif style == 2:
        for _ in range(rng.randint(2, 9)):
            lamp = paint(rng, "white", "red", "orange", "yellow")
            sprite.disc(rng.uniform(20, 236), rng.gauss(MID, 8), rng.uniform(4, 16), lamp)
    elif style == 3:
        for radius in sorted((rng.uniform(8, MID) for _ in range(rng.randint(2, 3))), reverse=True):
            sprite.disc(SIZE, MID, radius, paint(rng, "black", "grey", "white", "orange"))
    else:
        for x in range(40, SIZE * 2, 80):
            pictogram(rng, sprite, x, MID, 30, colour)
    return sprite
