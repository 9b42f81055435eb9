"""Stop, yield, no entry, and the limits on size and weight, as each family of manuals draws them."""

from __future__ import annotations

from random import Random

import numpy as np

from edge_app.vision.faces import Face, Mark
from scripts.rendering.blanks import (
    MID,
    SIZE,
    diamond,
    ring,
    small,
    triangle,
    white_panel,
    write_any_script,
)
from scripts.rendering.lettering import pick_sign_font
from scripts.rendering.limits import speed
from scripts.rendering.paints import any_colour, paint
from scripts.rendering.pictograms import draw_mark
from scripts.rendering.sprite import Colour, Sprite, corners, regular_polygon

STOP_LEGENDS = (
    *["STOP"] * 16,
    "ALTO",
    "PARE",
    "ARRÊT",
    "DUR",
    "停",
    "停",
    "정지|STOP",
    "ARRÊT|STOP",
    "BERHENTI",
    "СТОП",
)
YIELD_LEGENDS = ("YIELD", "YIELD", "GIVE|WAY", "GIVE|WAY", "让", "让", "让", "양보|YIELD", "CEDA|EL|PASO", "徐行")


def _write_rows(
    rng: Random, sprite: Sprite, legend: str, middle_y: float, cap_px: float, width: float, ink: Colour
) -> None:
    rows = legend.split("|")
    cap_px *= (1, 0.7, 0.5)[len(rows) - 1]
    for index, row in enumerate(rows):
        y = middle_y + (index - (len(rows) - 1) / 2) * cap_px * 1.35
        write_any_script(rng, sprite, row, (MID, y), cap_px, width, ink)


def stop(rng: Random) -> Sprite:
    sprite, white = Sprite.blank(SIZE, SIZE, Face.STOP), paint(rng, "white")
    sprite.polygon(regular_polygon(MID, MID, 69, 8, 22.5), white)
    sprite.polygon(regular_polygon(MID, MID, rng.uniform(61, 68), 8, 22.5), paint(rng, *["red"] * 9, "faded"))
    legend = rng.choice(STOP_LEGENDS)
    cap_px = rng.uniform(48, 62) if len(legend) == 1 else rng.uniform(34, 50)
    _write_rows(rng, sprite, legend, MID, cap_px, rng.uniform(92, 110), white)
    return sprite


def give_way(rng: Random) -> Sprite:
    legend = rng.choice(YIELD_LEGENDS) if rng.random() < 0.45 else ""
    inner = rng.uniform(34, 42) if legend == "YIELD" else rng.uniform(42, 60)
    sprite = triangle(rng, Face.YIELD, inner, points_down=True)
    if legend == "YIELD":
        _write_rows(rng, sprite, legend, 28, 11, 44, paint(rng, "red", "black"))
    elif legend:
        _write_rows(rng, sprite, legend, 35, rng.uniform(19, 36), 50, paint(rng, "black", "black", "black", "blue"))
    return sprite


def no_entry(rng: Random) -> Sprite:
    sprite, white, style = Sprite.blank(SIZE, SIZE, Face.NO_ENTRY), paint(rng, "white"), rng.random()
    if style < 0.15:
        sprite.board(0, 6, white)
    bar = paint(rng, "yellow") if style > 0.9 else white
    sprite.disc(MID, MID, MID, rng.choice((bar, bar, paint(rng, "grey"))))
    sprite.disc(MID, MID, MID - rng.uniform(0, 5), paint(rng, *["red"] * 8, "faded"))
    end = rng.uniform(7, 24)
    sprite.stroke((end, MID), (SIZE - end, MID), rng.uniform(14, 34), bar)
    if style < 0.25:
        above, below = rng.choice((("DO NOT", "ENTER"), ("DO NOT", "ENTER"), ("NO", "ENTRY"), ("진입", "금지")))
        write_any_script(rng, sprite, above, (MID, 34), 17, 80, white)
        write_any_script(rng, sprite, below, (MID, 94), 17, 76, white)
    elif rng.random() < 0.3:  # in towns they collect stickers
        for _ in range(rng.randint(1, 4)):
            x, y = rng.uniform(25, 90), rng.uniform(35, 100)
            sprite.polygon(corners(x, y, x + rng.uniform(6, 18), y + rng.uniform(6, 14)), any_colour(rng))
    return sprite


def _decimal(rng: Random, whole: int) -> str:
    mark = rng.choice(".,")
    return f"{whole}{rng.choice(('', f'{mark}5', f'{mark}{rng.randrange(10)}', f'{mark}{rng.randrange(10)}0'))}"


def _write_measure(
    rng: Random, sprite: Sprite, number: str, unit: str, cap_px: float, width: float, y: float = MID
) -> None:
    """The unit, and often the decimals, are set smaller than the whole number."""
    font, ink = pick_sign_font(rng, 0.4), paint(rng, *["black"] * 9, "blue")
    whole = number.replace(",", ".").split(".")[0]
    parts = [
        (whole, 1.0),
        (number[len(whole) :], rng.choice((1.0, 1.0, 0.65, 0.5))),
        (unit, rng.triangular(0.27, 1, 0.35)),
    ]
    parts = [(text, share) for text, share in parts if text]
    spans = np.array([(len(text) - 0.55 * (text[0] in ".,") + 0.35 * (text == "m")) * share for text, share in parts])
    spans *= min(cap_px * 0.75, width / spans.sum())
    left, decimals_drop = MID - spans.sum() / 2, rng.choice((1, 1, 0, -1))
    for (text, share), span in zip(parts, spans, strict=True):
        middle = left + span / 2, y + cap_px * (1 - share) / 2 * (1 if text == unit else decimals_drop)
        sprite.write(text, font, middle, cap_px * share, max(span - 1, 4), ink, thicken_px=rng.choice((0, 1, 2)))
        left += span


def _arrowheads(rng: Random, sprite: Sprite, headings: tuple[int, int]) -> None:
    for heading in headings:
        centre = MID - rng.uniform(37, 46) * np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading))])
        sprite.polygon(regular_polygon(*centre, rng.uniform(9, 20), 3, heading), paint(rng, "black"))


def height_limit(rng: Random) -> Sprite:
    ink, feet, style = paint(rng, "black"), f"{rng.randint(8, 16)}'-{rng.randint(0, 11)}\"", rng.random()
    if style < 0.15:
        sprite = diamond(rng, Face.HEIGHT_LIMIT, paint(rng, "yellow"))
        sprite.write(rng.choice((feet, f"{_decimal(rng, 4)} m")), pick_sign_font(rng), (96, 96), 38, 124, ink)
        sprite.arrow(96, 48, 40, -90, ink)
        sprite.arrow(96, 144, 40, 90, ink)
        return sprite
    sprite = ring(rng, Face.HEIGHT_LIMIT)
    if style < 0.22:
        sprite.write(feet, pick_sign_font(rng), (MID, MID), rng.uniform(24, 32), 84, ink)
    else:
        _write_measure(
            rng,
            sprite,
            _decimal(rng, rng.randint(2, 5)),
            rng.choice(("m", "m", "m", "")),
            rng.uniform(27, 52),
            rng.uniform(74, 92),
        )
    _arrowheads(rng, sprite, (90, 270))
    return sprite


def width_limit(rng: Random) -> Sprite:
    sprite = ring(rng, Face.WIDTH_LIMIT)
    _write_measure(rng, sprite, _decimal(rng, rng.randint(1, 3)), "m", rng.uniform(26, 42), rng.uniform(52, 64))
    _arrowheads(rng, sprite, (0, 180))
    return sprite


def length_limit(rng: Random) -> Sprite:
    sprite, ink = ring(rng, Face.LENGTH_LIMIT), paint(rng, "black")
    draw_mark(rng, sprite, Mark.LORRY, (MID, 50), (66, 32), (ink, paint(rng, "white")))
    _write_measure(rng, sprite, str(rng.randint(6, 20)), "m", rng.uniform(15, 22), 40, 82)
    for x, heading in ((34, 180), (94, 0)):
        sprite.arrow(x, 80, 18, heading, ink)
    return sprite


def weight_limit(rng: Random) -> Sprite:
    tons, style = rng.choice((speed(rng, 55), 10 * rng.randint(1, 5), rng.randint(2, 49))), rng.random()
    if style < 0.15:
        rows = small(*rng.choice((("WEIGHT", "LIMIT"), ("LOAD", "LIMIT"), ("MAXIMUM",))))
        rows += [(str(tons), rng.uniform(0.2, 0.4)), *small(rng.choice(("TONS", "tonnes")))]
        return white_panel(rng, rows, Face.WEIGHT_LIMIT)
    sprite, ink = ring(rng, Face.WEIGHT_LIMIT), paint(rng, "black")
    number, unit = rng.choice((str(tons), _decimal(rng, rng.randint(2, 12)))), rng.choice("tttT")
    if style < 0.27:  # for each axle
        _write_measure(rng, sprite, number, unit, rng.uniform(26, 36), 66, 50)
        sprite.stroke((38, 88), (90, 88), 4, ink)
        for x in (40, 88):
            sprite.stroke((x, 77), (x, 99), 8, ink)
    elif style < 0.42:  # on the side of a lorry, which by itself stands for 3.5 t
        draw_mark(rng, sprite, Mark.LORRY, (MID, MID), (rng.uniform(68, 88), 44), (ink, paint(rng, "white")))
        if rng.random() < 0.4:
            sprite.write(number + unit, pick_sign_font(rng), (MID + 8, MID - 5), 18, 48, paint(rng, "white"))
    else:
        _write_measure(rng, sprite, number, unit, rng.uniform(34, 60), rng.uniform(68, 94))
    return sprite
