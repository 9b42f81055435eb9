"""The paints of signs, as weathering and cameras vary them."""

from __future__ import annotations

from random import Random

import numpy as np

from scripts.rendering.sprite import Colour

PAINTS = {
    "white": (238, 238, 238), "black": (22, 22, 22), "red": (40, 32, 200), "blue": (175, 80, 15),
    "yellow": (25, 200, 240), "green": (70, 115, 10), "orange": (25, 120, 240), "brown": (30, 60, 105),
    "grey": (125, 125, 125), "lime": (50, 240, 200), "silver": (185, 185, 185), "faded": (105, 120, 215),
}  # fmt: skip


def paint(rng: Random, *names: str) -> Colour:
    """One of the named paints, as weathering and cameras vary it."""
    name = rng.choice(names)
    spread, fade = (7, 0.0) if name in ("white", "black", "grey", "silver") else (22, rng.random() ** 3 * 0.4)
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
