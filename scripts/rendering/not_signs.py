"""What is not a road sign: lettering, logos, lamps, wheels and clutter."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np

from edge_app.vision.faces import Face
from scripts.rendering import vocabulary
from scripts.rendering.blanks import (
    MID,
    SIZE,
)
from scripts.rendering.lettering import pick_font
from scripts.rendering.paints import any_colour, contrasting, paint
from scripts.rendering.pictograms import pictogram
from scripts.rendering.sprite import Sprite, corners, regular_polygon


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


def logo(rng: Random) -> Sprite:
    """A shop's or a haulier's badge, most often in the red and white of stop and no entry."""
    ground = paint(rng, "red", "red", "red", "faded", "orange", "white", "yellow", "blue", "black")
    ink, sides = (
        contrasting(rng, ground) if rng.random() < 0.4 or ground[1] > 150 else paint(rng, "white"),
        rng.choice((0, 0, 4, 5, 6, 40, 40)),
    )
    sprite = Sprite.blank(SIZE, SIZE if sides else rng.uniform(70, 150), Face.NOT_A_SIGN)
    turn, y = rng.choice((0, 45, 90)), sprite.height / 2
    for inset, colour in ((0, rng.choice((ink, ground))), (rng.uniform(2, 7), ground)):
        if sides:
            sprite.polygon(regular_polygon(MID, MID, MID - inset, sides, turn), colour)
        else:
            sprite.board(inset, rng.uniform(2, 26), colour)
    style = rng.random()
    if style < 0.7:
        text = rng.choice((vocabulary.word(rng), vocabulary.word(rng).upper()[:4], rng.choice("ABCDEGHKMRSWX%")))
        if text.upper() not in ("STOP", "ALTO", "PARE", "DUR") and not text[0].isdigit():
            sprite.write(text, pick_font(rng, text), (MID, y + rng.gauss(0, 6)), rng.uniform(22, 56), 104, ink)
    if style > 0.55:
        pictogram(rng, sprite, MID, y + (0 if style > 0.7 else 34), 34 if style > 0.7 else 14, ink)
    return sprite


def lamp(rng: Random) -> Sprite:
    """A brake light or a signal: a red glow with a burnt-out core."""
    sprite, glow = Sprite.blank(SIZE, SIZE, Face.NOT_A_SIGN), paint(rng, "red", "red", "red", "orange")
    if rng.random() < 0.6:
        sprite.board(0, 14, paint(rng, "black", "black", "grey", "red"))
    outline = regular_polygon(0, 0, 1, rng.choice((4, 5, 24, 24)), 45) * (rng.uniform(44, 66), rng.uniform(30, 62))
    sprite.polygon(outline + MID, glow)
    core = outline * (rng.uniform(0.3, 0.8), rng.uniform(0.15, 0.6)) + (rng.gauss(MID, 6), rng.gauss(MID, 6))
    sprite.polygon(core, paint(rng, "white", "yellow", "orange"))
    sprite.pixels = cv2.GaussianBlur(sprite.pixels, (0, 0), rng.uniform(3, 9))
    return sprite


def wheel(rng: Random) -> Sprite:
    """A wheel, a clock, a mirror or a dial: a pale disc with lines across it, like the end of a limit."""
    sprite, ink = Sprite.blank(SIZE, SIZE, Face.NOT_A_SIGN), paint(rng, "black", "grey")
    sprite.disc(MID, MID, MID, paint(rng, "black", "black", "grey", "red"))
    inner = rng.uniform(36, 60)
    sprite.disc(MID, MID, inner, paint(rng, "silver", "white", "grey"))
    spokes, turn = rng.choice((2, 3, 5, 6, 10)), rng.uniform(0, 360)
    tips = regular_polygon(MID, MID, inner * rng.uniform(0.7, 1), 7 if spokes == 2 else spokes, turn)
    for tip in tips[::3][:2] if spokes == 2 else tips:
        sprite.stroke((MID, MID), tuple(tip), rng.uniform(3, 11), ink)
    for tick in regular_polygon(MID, MID, inner * 0.85, 12, 0) if spokes == 2 else ():
        sprite.disc(*tick, 3, ink)
    return sprite


def wedge(rng: Random) -> Sprite:
    """Bunting, a roof or a dashboard's trim: a yield sign's outline without its ring."""
    sprite = Sprite.blank(SIZE, 112, Face.NOT_A_SIGN)
    outline = np.array([(0, rng.uniform(0, 25)), (SIZE, rng.uniform(0, 25)), (rng.uniform(30, 98), 112)])
    sprite.polygon(outline, any_colour(rng))
    if rng.random() < 0.5:
        sprite.stroke(
            tuple(outline[rng.randrange(2)]), tuple(outline[2]), rng.uniform(5, 16), paint(rng, "red", "black")
        )
    return sprite


def any_decoy(rng: Random) -> Sprite:
    return rng.choices((logo, lamp, wheel, wedge), (10, 4, 4, 1))[0](rng)
