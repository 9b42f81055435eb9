"""The many signs that give no limit and no order, and the backs of all of them."""

from __future__ import annotations

from random import Random

import numpy as np

from edge_app.vision.faces import Face
from scripts.rendering import vocabulary
from scripts.rendering.blanks import (
    MID,
    SIZE,
    blue_disc,
    diamond,
    large,
    panel,
    ring,
    small,
    triangle,
    white_panel,
    write_on_disc,
)
from scripts.rendering.lettering import pick_sign_font
from scripts.rendering.limits import speed
from scripts.rendering.paints import paint
from scripts.rendering.pictograms import icon, pictogram
from scripts.rendering.sprite import Sprite, corners, regular_polygon

PLAQUES = (
    "SCHOOL", "WHEN|FLASHING", "WHEN|CHILDREN|ARE PRESENT", "WORK|ZONE", "ALL WAY", "ONE WAY", "DETOUR",
    "bei Nässe", "22-6 h", "7:30-8:30 AM|MON-FRI", "NORTH", "WEST", "KEEP|RIGHT", "NO|TURN|ON RED",
    "ROAD|CLOSED", "DO|NOT|PASS", "RIGHT LANE|MUST|TURN RIGHT", "SPEED|ZONE|AHEAD", "300 m", "WRONG|WAY",
)  # fmt: skip


NUMBER_HEADINGS = ("EXIT", "TRUCKS", "NIGHT", "YOUR|SPEED", "MILE", "GATE", "BUS|STOP", "SAVE", "ONLY", "LANE")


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
    style, black = rng.choice((0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7)), paint(rng, "black")
    if style <= 1:
        sprite = ring(rng, Face.SYMBOL, ground=paint(rng, "white", "white", "white", "blue"))
        if rng.random() < 0.3:  # no overtaking: two blobs side by side, much like two digits
            for x, colour in ((44, paint(rng, "red", "black")), (84, black)):
                sprite.polygon(corners(x - 16, 60, x + 16, 78), colour)
                sprite.polygon(corners(x - 11, rng.uniform(42, 50), x + 11, 62), colour)
        elif rng.random() < 0.25:
            write_on_disc(
                rng, sprite, rng.choice(("P", "P", "E", "S", "S", "S", "BUS", "ZOLL", "TAXI", "U", "STOP")), black
            )
        elif rng.random() < 0.9:
            pictogram(rng, sprite, MID, MID, 30, black)
        for start, end in rng.choice(([], [], [], [(24, 104)], [(24, 104)], [(104, 24)], [(24, 104), (104, 24)])):
            sprite.stroke((start, 24), (end, 104), rng.uniform(7, 14), paint(rng, "red"))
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
    elif style == 7:  # priority road, and its end
        sprite = diamond(rng, Face.SYMBOL, paint(rng, "white"))
        sprite.polygon(regular_polygon(96, 96, rng.uniform(52, 64), 4, 0), paint(rng, "yellow"))
        if rng.random() < 0.3:
            sprite.stroke((50, 142), (142, 50), 18, black)
    else:
        sprite = white_panel(rng, [("", rng.uniform(0.7, 1))], Face.SYMBOL)
        pictogram(rng, sprite, MID, sprite.height / 2, 40, black)
    return sprite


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


def sign_back(rng: Random) -> Sprite:
    """Bare metal in any sign's shape, with its post and clamps. A clamp on a disc looks like no entry's bar."""
    shape = rng.choice(
        (ring(rng, Face.SYMBOL), ring(rng, Face.SYMBOL), triangle(rng, Face.SYMBOL, 50, rng.random() < 0.5))
    )
    sprite, metal = Sprite(shape.pixels, Face.SIGN_BACK), paint(rng, "grey", "silver", "black", "brown")
    sprite.pixels[..., :3] = sprite.pixels[..., 3:] / 255 * metal
    for y in rng.choice(([MID], [40, 85], [])):
        sprite.stroke((35, y), (SIZE - 35, y), rng.uniform(4, 12), paint(rng, "grey", "silver", "black"))
    sprite.stroke((MID, rng.uniform(0, 30)), (MID, SIZE), rng.uniform(8, 16), paint(rng, "grey", "silver", "black"))
    return sprite


def symbol_end(rng: Random) -> Sprite:
    """The end of a ban on overtaking: the stripes of a limit's end, over two cars."""
    sprite = Sprite.blank(SIZE, SIZE, Face.SYMBOL)
    sprite.disc(MID, MID, MID, paint(rng, "black"))
    sprite.disc(MID, MID, MID - rng.uniform(1, 5), paint(rng, "white"))
    for x in (40, 88):
        icon(rng, sprite, "car", (x, MID), (40, rng.uniform(30, 44)), paint(rng, "grey"))
    for offset in range(-8, 9, 4):
        sprite.stroke((21 + offset, 107 + offset), (107 + offset, 21 + offset), 2.5, paint(rng, "black"))
    return sprite
