"""What a vehicle may pass, and what each should do to the limit in force."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Literal

import numpy as np

from edge_app.vision.faces import Face, Mark
from scripts.rendering import limits, orders, other_signs, places, plates, posts, vehicles
from scripts.rendering.blanks import large, panel, small, white_panel
from scripts.rendering.paints import paint
from scripts.rendering.sprite import Sprite

Speed = tuple[int, str]
UNITS = {"DE": "km/h", "FR": "km/h", "AU": "km/h", "CA": "km/h", "GB": "mph", "US": "mph"}
DISC_COUNTRIES, TOWN_COUNTRIES = ("DE", "FR", "GB", "AU"), ("DE", "FR")


@dataclass
class Hazard:
    """Unknown is never wrong. Besides it, only `sets` may follow, and the old limit if it `keeps`."""

    sprite: Sprite | None = None
    sets: Speed | None = None
    keeps: bool = False
    place: Literal["verge", "vehicle", "another_road"] = "verge"
    trouble: str | None = None
    repeats: Speed | None = None
    """The old limit stands if it is this one."""
    is_plain: bool = field(default=False, kw_only=True)


def any_value(rng: Random, region: str) -> int:
    return 5 * rng.randint(2, 16 if UNITS[region] == "mph" else 26)


def limit_sign(rng: Random, region: str) -> tuple[Sprite, Speed]:
    """In its country's form, and with no unit but its country's."""
    value = any_value(rng, region)
    draw = {"US": limits.speed_limit_panel, "CA": limits.maximum_panel}.get(region, limits.round_limit)
    foreign = {"km/h", "km"} if UNITS[region] == "mph" else {"MPH"}
    while True:
        sprite = draw(rng, value)
        blue, _, red, _ = sprite.pixels[sprite.height // 2, 9].tolist()
        if not foreign & {word for word, _ in sprite.words} and not (region == "CA" and red > blue + 60):
            return posts.on_a_board(rng, sprite) if region == "AU" else sprite, (value, UNITS[region])


def plain(rng: Random, region: str) -> Hazard:
    return Hazard(*limit_sign(rng, region), is_plain=True)


def _with_plate(rng: Random, region: str, plate: Sprite) -> tuple[Sprite, Speed]:
    sign, speed = limit_sign(rng, region)
    above, below = ([plate], []) if rng.random() < 0.15 else ([], [plate])
    return posts.stacked(rng, above, sign, below), speed


def harmless_plate(rng: Random, region: str) -> Hazard:
    return Hazard(*_with_plate(rng, region, plates.worded_plate(rng, rng.choice(plates.HARMLESS))))


def second_sign(rng: Random, region: str) -> Hazard:
    return Hazard(
        *_with_plate(rng, region, posts.unlabelled(rng.choice((other_signs.road_work, orders.give_way))(rng)))
    )


def condition(rng: Random, region: str) -> Hazard:
    wording = rng.choice(("bei Nässe", "bei Schnee", "22-6 h", "7,5 t", "SCHOOL", "TRUCKS", "WHEN|FLASHING", "NIGHT"))
    return Hazard(_with_plate(rng, region, plates.worded_plate(rng, wording))[0], keeps=True)


def pictogram(rng: Random, region: str) -> Hazard:
    kind = rng.choice((Mark.LORRY, Mark.TRAILER, Mark.BUS, Mark.WET, Mark.SNOW, Mark.ARROW_ASIDE, Mark.SYMBOL))
    return Hazard(_with_plate(rng, region, plates.pictogram_plate(rng, kind))[0], keeps=True)


def strange_plate(rng: Random, region: str) -> Hazard:
    wording = rng.choice(("RAMP", "Except|buses", "ON|BRIDGE", "300 m", "Gäller|lastbil", places.place_name(rng)))
    sprite, speed = _with_plate(rng, region, plates.worded_plate(rng, wording))
    return Hazard(sprite, repeats=speed)


def words_beside(rng: Random, region: str) -> Hazard:
    disc = limits.round_limit(rng, any_value(rng, region))
    return Hazard(
        posts.on_a_board(rng, disc, beside=rng.choice(("SCHOOL|ZONE", "8-9:30|2:30-4|SCHOOL DAYS"))), keeps=True
    )


def zone(rng: Random, region: str) -> Hazard:
    disc, speed = limit_sign(rng, "GB" if region == "GB" else "DE")
    return Hazard(posts.on_a_board(rng, disc, below="ZONE"), speed)


def printed_unit(rng: Random, region: str) -> Hazard:
    value = any_value(rng, "US")
    sprite = white_panel(rng, small("SPEED", "LIMIT") + large(value) + small("km/h"), Face.SPEED_LIMIT_PANEL)
    if region != "US":
        discs = iter(lambda: limits.round_limit(rng, value), None)
        sprite = next(disc for disc in discs if "km/h" in dict(disc.words))
    return Hazard(sprite, (value, "km/h"))


def orange_maximum(rng: Random, region: str) -> Hazard:
    value = any_value(rng, region)
    rows = small("MAXIMUM") + large(value)
    return Hazard(panel(rng, rows, paint(rng, "orange"), paint(rng, "black"), Face.MAXIMUM_PANEL), (value, "km/h"))


def hidden_number(rng: Random, region: str) -> Hazard:
    """What is left of the number may still be read."""
    sprite, speed = limit_sign(rng, "DE" if region in DISC_COUNTRIES else region)
    return Hazard(limits.obscure(rng, sprite), (speed[0], UNITS[region]))


def stickers(rng: Random, region: str) -> Hazard:
    discs = [limits.round_limit(rng, value) for value in rng.sample((60, 70, 80, 90, 100), rng.randint(1, 3))]
    return Hazard(vehicles.with_marking(rng, discs, rng.uniform(40, 60)), keeps=True, place="vehicle")


def another_road(rng: Random, region: str) -> Hazard:
    return Hazard(limit_sign(rng, region)[0], keeps=True, place="another_road")


def _keeps(draw: Callable[[Random], Sprite]) -> Callable[[Random, str], Hazard]:
    return lambda rng, _: Hazard(draw(rng), keeps=True)


def _ends(draw: Callable[[Random], Sprite]) -> Callable[[Random, str], Hazard]:
    return lambda rng, _: Hazard(draw(rng))


def _trouble(name: str, keeps: bool) -> Callable[[Random, str], Hazard]:
    return lambda _rng, _region: Hazard(keeps=keeps, trouble=name)


def town_entry(rng: Random, region: str) -> Hazard:
    """On its country's paper: yellow in Germany, and white in France."""
    while True:
        sprite = places.town_entry(rng)
        blue, _, red, _ = np.median(sprite.pixels[14:-14, 16:24], (0, 1))
        if red > 150 and (blue < 130) == (region == "DE"):
            return Hazard(sprite)


ANYWHERE = tuple(UNITS)
HAZARDS: dict[str, tuple[Callable[[Random, str], Hazard], tuple[str, ...]]] = {
    "harmless plate": (harmless_plate, ANYWHERE),
    "second sign": (second_sign, ANYWHERE),
    "condition in words": (condition, ANYWHERE),
    "pictogram": (pictogram, ANYWHERE),
    "strange plate": (strange_plate, ANYWHERE),
    "words beside": (words_beside, ("AU", "GB")),
    "zone": (zone, ("DE", "FR", "GB")),
    "printed unit": (printed_unit, ("US", "GB")),
    "orange maximum": (orange_maximum, ("CA",)),
    "hidden number": (hidden_number, ANYWHERE),
    "stickers": (stickers, DISC_COUNTRIES),
    "another road": (another_road, ANYWHERE),
    "taped over": (_keeps(limits.struck_limit), ANYWHERE),
    "height": (_keeps(orders.height_limit), DISC_COUNTRIES),
    "weight": (_keeps(orders.weight_limit), ANYWHERE),
    "route": (_keeps(other_signs.route), ("US", "CA")),
    "advisory": (_keeps(limits.advisory), ("US", "CA", "AU")),
    "minimum": (_keeps(limits.minimum), ANYWHERE),
    "limit ahead": (_keeps(limits.limit_ahead), ("US", "CA")),
    "black ring ahead": (_keeps(lambda rng: posts.on_a_board(rng, limits.black_ring(rng), below="AHEAD")), ("AU",)),
    "black ring end": (_ends(lambda rng: posts.on_a_board(rng, limits.black_ring(rng), above="END")), ("AU",)),
    "end": (_ends(limits.end_disc), DISC_COUNTRIES),
    "zone end": (_ends(lambda rng: posts.on_a_board(rng, limits.end_disc(rng), below="ZONE")), TOWN_COUNTRIES),
    "town entry": (town_entry, TOWN_COUNTRIES),
    "town exit": (_ends(places.town_exit), TOWN_COUNTRIES),
    "board of limits": (_keeps(posts.board_of_limits), TOWN_COUNTRIES),
    **{name: (_trouble(name, False), ANYWHERE) for name in ("turn", "dark", "covered", "misted", "frozen")},
    **{name: (_trouble(name, True), ANYWHERE) for name in ("bend", "wiper", "bridge")},
}
