"""Signs that say what kind of place or road begins or ends: towns, home zones and motorways."""

from __future__ import annotations

from random import Random

import numpy as np

from edge_app.vision.faces import Face
from scripts.rendering import vocabulary
from scripts.rendering.blanks import (
    MID,
    SIZE,
    rectangle,
    strike,
    write_any_script,
)
from scripts.rendering.paints import paint
from scripts.rendering.pictograms import icon
from scripts.rendering.sprite import Sprite

_TOWN_STYLES = (
    ("yellow", "black", "black"),  # Germany, and much of the Balkans
    ("yellow", "black", "black"),
    ("white", "red", "black"),  # France and Spain
    ("white", "blue", "black"),  # Austria
    ("blue", "white", "white"),  # the Netherlands
    ("white", "black", "black"),  # Italy, Czechia and Hungary
)
"""Paper, border and ink."""


def place_name(rng: Random) -> str:
    words, _ = vocabulary.common_words()
    name = "".join(rng.choice(words)[: rng.randint(3, 6)] for _ in range(2))
    return name.encode("ascii", "ignore").decode().capitalize() or "Ash"


def _skyline(rng: Random, sprite: Sprite, bottom: float) -> None:
    ink, x = paint(rng, "black"), 14.0
    while x < sprite.width - 30:
        width, height = rng.uniform(10, 26), rng.uniform(0.2, 0.62) * bottom
        roof = rng.choice((0, 8, 22 if width < 15 else 8))
        top = bottom - height
        sprite.polygon(
            [(x, bottom), (x, top), (x + width / 2, max(top - roof, 8)), (x + width, top), (x + width, bottom)], ink
        )
        x += width - 0.5


def _town(rng: Random, face: Face) -> Sprite:
    paper, border, ink = rng.choice(_TOWN_STYLES)
    name, has_skyline = place_name(rng), rng.random() < 0.25
    if has_skyline:  # Poland, Sweden, Belgium, Hungary and Denmark
        paper, border, ink = rng.choice(("white", "white", "white", "yellow")), "black", "black"
    height = rng.uniform(100, 135) if paper == "yellow" or has_skyline else rng.uniform(56, 120)
    sprite, ground = Sprite.blank(190, height, face), paint(rng, paper)
    inset, edge = rng.uniform(0, 4), rng.uniform(6, 11) if border in ("red", "blue") else rng.uniform(2, 5)
    for depth, colour in ((0, ground), (inset, paint(rng, border)), (inset + edge, ground)):
        sprite.board(depth, rng.uniform(2, 8), colour)
    rows = [(name.upper() if paper == "white" and rng.random() < 0.6 else name, rng.uniform(18, 28))]
    if has_skyline:
        _skyline(rng, sprite, height - 12)
        if rng.random() < 0.4:
            write_any_script(rng, sprite, name, (95, 22), 16, 150, paint(rng, ink))
        return sprite
    if height > 85:
        rows = [*rng.choice(([], [], [("Stadt", 13)])), *rows]
        rows += [(f"{rng.choice(('Kreis', 'gem.', 'Landkreis', ''))} {place_name(rng)}", 12)] * rng.randint(0, 2)
    y = height / 2 - sum(cap for _, cap in rows) * 0.7
    for text, cap in rows:
        write_any_script(rng, sprite, text, (95, y + cap * 0.7), cap, 158, paint(rng, ink))
        y += cap * 1.4
    return sprite


def town_entry(rng: Random) -> Sprite:
    return _town(rng, Face.TOWN_ENTRY)


def town_exit(rng: Random) -> Sprite:
    style, black = rng.random(), paint(rng, "black")
    if style < 0.2:  # Germany names the next town above the one that ends
        sprite = rectangle(rng, 190, 126, paint(rng, "yellow"), black, Face.TOWN_EXIT)
        write_any_script(rng, sprite, f"{place_name(rng)} {rng.randint(2, 12)} km", (85, 34), 17, 135, black)
        sprite.arrow(168, 34, 36, -90, black)
        sprite.stroke((3, 63), (187, 63), 3, black)
        write_any_script(rng, sprite, place_name(rng), (95, 94), 22, 150, black)
        sprite.stroke((12, 118), (178, 70), 9, paint(rng, "red"))
        return sprite
    if style < 0.45:
        sprite = rectangle(rng, 190, rng.uniform(56, 110), paint(rng, "white"), black, Face.TOWN_EXIT)
        write_any_script(
            rng, sprite, rng.choice((str, str.upper))(place_name(rng)), (95, sprite.height / 2), 24, 158, black
        )
    else:
        sprite = _town(rng, Face.TOWN_EXIT)
    return strike(rng, sprite, paint(rng, "red"))


def direction_board(rng: Random) -> Sprite:
    """Names in a town sign's colours, but with the arrows or distances that a town sign lacks."""
    paper = rng.choice(("yellow", "yellow", "blue", "blue", "white", "green", "brown"))
    ink, count = paint(rng, "black" if paper in ("yellow", "white") else "white"), rng.choice((1, 1, 2, 3, 4))
    sprite = rectangle(rng, 190, count * 32 + rng.uniform(8, 20), paint(rng, paper), ink, Face.LETTERED_PANEL)
    has_arrows = count == 1 or rng.random() < 0.7
    for y in sprite.height / 2 + (np.arange(count) - (count - 1) / 2) * 32:
        side = rng.choice((1, -1)) if has_arrows else 1
        write_any_script(rng, sprite, place_name(rng), (95 - side * 20, y), rng.uniform(14, 21), 120, ink)
        if has_arrows:
            sprite.arrow(95 + side * 68, y, 29, rng.choice((-90, 90 - side * 90, -90 + side * 45)), ink)
        else:
            write_any_script(rng, sprite, f"{rng.randint(2, 99)} km", (160, y), 15, 44, ink)
    return sprite


def home_zone(rng: Random) -> Sprite:
    """A walker, a child, a car and a house, on blue."""
    white, width = paint(rng, "white"), rng.choice((190, 190, 130))
    sprite = rectangle(rng, width, 126, paint(rng, "blue"), white, Face.HOME_ZONE)
    places = {
        "walker": (0.25, 70, 40, 76),
        "runner": (0.66, 94, 30, 38),
        "car": (0.5, 34, 34, 24),
        "house": (0.8, 38, 44, 46),
    }
    for name, (x, y, *size) in places.items():
        middle = x * width + rng.uniform(-6, 6), y + rng.uniform(-6, 6)
        icon(rng, sprite, name, middle, (size[0] * width / 190, size[1] * rng.uniform(0.85, 1.1)), white)
    sprite.disc(width * 0.48, 108, 5, white)
    return sprite


def motorway(rng: Random) -> Sprite:
    """Two carriageways under a bridge, on blue or green."""
    white, height = paint(rng, "white"), rng.uniform(128, 185)
    ground = paint(rng, "blue", "green")
    sprite = rectangle(rng, SIZE, height, ground, white, Face.MOTORWAY)
    top, bottom, bridge = height * 0.12, height * 0.88, height * rng.uniform(0.42, 0.52)
    foot, gap = rng.uniform(38, 48), rng.uniform(5, 9)
    for side in (1, -1):
        lane = [(MID + side * 2, top), (MID + side * 11, top), (MID + side * foot, bottom), (MID + side * gap, bottom)]
        sprite.polygon(lane, white)
    sprite.stroke((12, bridge), (SIZE - 12, bridge), rng.uniform(14, 22), ground)
    sprite.stroke((16, bridge), (SIZE - 16, bridge), rng.uniform(6, 10), white)
    for x in (26, SIZE - 26):
        sprite.stroke((x, bridge), (x, bridge + 14), 7, white)
    return sprite


def home_zone_end(rng: Random) -> Sprite:
    sprite = strike(rng, home_zone(rng), paint(rng, "red"))
    sprite.face = Face.HOME_ZONE_END
    return sprite


def motorway_end(rng: Random) -> Sprite:
    sprite = strike(rng, motorway(rng), paint(rng, "red"))
    sprite.face = Face.MOTORWAY_END
    return sprite
