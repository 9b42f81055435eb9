"""The small pictures on signs and plates: drawn ones, and those of the Font Awesome typeface."""

from __future__ import annotations

from functools import cache
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from edge_app.vision.faces import Face, Mark
from scripts.rendering.lettering import font_paths
from scripts.rendering.sprite import Colour, Sprite, corners

ICONS = {
    # The first two, in a red ring, would be a weight limit.
    "truck": 0xF0D1, "removal van": 0xF4DF, "trailer": 0xE041, "caravan": 0xF8FF, "bus": 0xF207, "coach": 0xF55E,
    "snowflake": 0xF2DC, "rain": 0xF73D, "showers": 0xF740, "car": 0xF1B9, "car side": 0xF5E4, "camera": 0xF030,
    "motorcycle": 0xF21C, "tractor": 0xF722, "bicycle": 0xF206, "child": 0xF1AE, "walker": 0xF554, "runner": 0xF70C,
    "house": 0xF015, "city": 0xF64F, "train": 0xF238,
}  # fmt: skip
_OTHER_USERS = ("motorcycle", "tractor", "bicycle", "car", "car side", "child", "walker", "runner", "train")


@cache
def _icon_mask(name: str) -> np.ndarray:
    font = ImageFont.truetype(next(path for path in font_paths("fontawesome5") if "Solid" in path.name), 72)
    image = Image.new("L", (128, 128))
    ImageDraw.Draw(image).text((64, 64), chr(ICONS[name]), 255, font, anchor="mm")
    return np.asarray(image.crop(image.getbbox()))


def icon(
    rng: Random, sprite: Sprite, name: str, centre: tuple[float, float], size: tuple[float, float], ink: Colour
) -> None:
    mask = _icon_mask(name)[:, :: rng.choice((1, -1))]
    mask = cv2.resize(mask, (max(round(size[0]), 1), max(round(size[1]), 1)), interpolation=cv2.INTER_AREA)
    sprite.stencil(mask, round(centre[0] - size[0] / 2), round(centre[1] - size[1] / 2), ink)


def pictogram(rng: Random, sprite: Sprite, x: float, y: float, reach: float, ink: Colour) -> None:
    """An arrow, an icon, or strokes and blobs that stand for any vehicle, person or animal."""
    style = rng.random()
    if style < 0.3:
        sprite.arrow(x, y, reach * 2, rng.randrange(0, 360, 45), ink)
    elif style < 0.6:
        size = reach * rng.uniform(1.5, 2.2), reach * rng.uniform(1.1, 1.8)
        icon(rng, sprite, rng.choice(list(ICONS)[2:]), (x, y), size, ink)
    else:
        for _ in range(rng.randint(2, 6)):
            a, b = ((x + rng.uniform(-reach, reach), y + rng.uniform(-reach, reach) * 0.8) for _ in range(2))
            if rng.random() < 0.3:
                sprite.disc(*a, reach * rng.uniform(0.15, 0.35), ink)
            else:
                sprite.stroke(a, b, reach * rng.uniform(0.15, 0.6), ink)


def _vehicle_side(rng: Random, kind: Mark, ink: Colour, ground: Colour) -> Sprite:
    """A lorry, a trailer or a bus, 100 by 50."""
    side, floor = Sprite.blank(100, 50, Face.NOT_A_SIGN), rng.uniform(36, 42)
    if kind is Mark.LORRY:
        cab, roof = rng.uniform(22, 32), rng.uniform(6, 18)
        side.polygon(corners(cab + rng.uniform(0, 4), rng.uniform(0, 10), 100, floor), ink)
        side.polygon([(0, floor), (0, roof + 10), (rng.uniform(0, 12), roof), (cab, roof), (cab, floor)], ink)
        if rng.random() < 0.6:
            side.polygon(corners(8, roof + 3, cab - 5, roof + 11), ground)
        wheels = [rng.uniform(13, 22), rng.uniform(72, 84)]
    elif kind is Mark.TRAILER:
        front = rng.uniform(18, 30)
        side.polygon(corners(front, rng.uniform(0, 18), 100, floor), ink)
        side.stroke((0, floor - 3), (front, floor - 3), 4, ink)
        wheels = rng.choice(([62.0], [42.0, 84.0]))
    else:
        side.polygon(corners(0, rng.uniform(0, 8), 100, floor), ink)
        for x in np.linspace(5, 97, rng.randint(5, 8))[:-1]:
            side.polygon(corners(x, 12, x + 10, 23), ground)
        wheels = [20.0, 78.0]
    for x in wheels:
        side.disc(x, 41, 9, ink)
    side.pixels = np.ascontiguousarray(side.pixels[:, :: rng.choice((1, 1, -1))])
    return side


def _wet_road(rng: Random, sprite: Sprite, x: float, y: float, size: tuple[float, float], ink: Colour) -> None:
    """A car over waves, as in Germany, or a rain cloud."""
    width, height = size
    if rng.random() < 0.4:
        icon(rng, sprite, rng.choice(("rain", "showers")), (x, y), (height * 1.1, height), ink)
        return
    icon(rng, sprite, "car", (x, y - height * 0.15), (width * 0.62, height * 0.7), ink)
    xs = np.linspace(x - width / 2, x + width / 2, 13)
    for level in (0.3, 0.45):
        ys = y + height * (level + 0.04 * (np.arange(13) % 2))
        for start, end in zip(zip(xs, ys, strict=True), zip(xs[1:], ys[1:], strict=True), strict=False):
            sprite.stroke(start, end, height * 0.06, ink)


def draw_mark(
    rng: Random,
    sprite: Sprite,
    kind: Mark,
    centre: tuple[float, float],
    size: tuple[float, float],
    inks: tuple[Colour, Colour],
) -> None:
    """Draws a pictogram in at most `size`, and notes it among the sprite's marks. `inks` is ink and paper."""
    (x, y), (width, height), (ink, ground) = centre, size, inks
    names = {
        Mark.LORRY: ("truck", "removal van"), Mark.TRAILER: ("trailer", "caravan"), Mark.BUS: ("bus", "coach"),
        Mark.SNOW: ("snowflake",), Mark.CAMERA: ("camera",), Mark.SYMBOL: _OTHER_USERS,
    }  # fmt: skip
    if kind in (Mark.LORRY, Mark.TRAILER, Mark.BUS) and rng.random() < 0.7:
        width = min(width, 2 * height)
        height = width / 2
        sprite.add(_vehicle_side(rng, kind, ink, ground), x, y, width)
    elif kind is Mark.WET:
        _wet_road(rng, sprite, x, y, size, ink)
    elif kind is Mark.ARROW_ALONG:
        width = height * 0.7
        for heading in rng.choice(([-90], [-90], [90], [-90, 90])):
            sprite.arrow(x, y, height, heading, ink)
    elif kind is Mark.ARROW_ASIDE:
        heading = rng.choice((0, 180, rng.uniform(25, 60), -rng.uniform(25, 60), 180 + rng.uniform(-60, 60)))
        length = min(width, height * (2.2 if heading in (0, 180) else 1.35))
        sprite.arrow(x, y, length, heading, ink)
        if heading in (0, 180) and rng.random() < 0.3:  # it comes up, and then turns
            foot = x + length * (0.42 if heading else -0.42)
            sprite.stroke((foot, y), (foot, y + height / 2), length * 0.16, ink)
        width = length
    elif kind is Mark.SYMBOL and rng.random() < 0.3:
        for dx in (-0.2, 0.2):
            sprite.stroke(
                (x + dx * width, y - height / 2), (x + rng.uniform(-0.4, 0.4) * width, y + height / 2), 7, ink
            )
        sprite.disc(x + rng.uniform(-0.3, 0.3) * width, y, height * rng.uniform(0.1, 0.4), ink)
    else:
        width = min(width, height * rng.uniform(1, 1.6))
        icon(rng, sprite, rng.choice(names[kind]), centre, (width, height), ink)
    sprite.mark(kind, x, y, width, height)
