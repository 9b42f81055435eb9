"""Every family of sign that the nets are taught, and how often each is drawn."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from scripts.rendering import limits, orders, other_signs, places, plates, posts, vehicles
from scripts.rendering.sprite import Sprite

SIGNS: dict[Callable[[Random], Sprite], float] = {
    limits.round_limit: 22, limits.speed_limit_panel: 11, limits.conditional_limit_panel: 2, limits.maximum_panel: 4,
    limits.limit_end: 8, limits.black_ring: 3, limits.struck_limit: 4, limits.obscured_limit: 10, limits.advisory: 2.5,
    limits.limit_ahead: 5, limits.minimum: 3.5, posts.boarded_disc: 7,
    orders.stop: 4.5, orders.give_way: 5, orders.no_entry: 6, orders.height_limit: 5, orders.width_limit: 2,
    orders.length_limit: 1, orders.weight_limit: 9,
    places.town_entry: 3, places.town_exit: 2.5, places.direction_board: 3, places.home_zone: 0.8,
    places.home_zone_end: 0.8, places.motorway: 0.8, places.motorway_end: 0.8,
    other_signs.road_work: 2, other_signs.route: 4, other_signs.parking: 1.5, other_signs.symbol: 13,
    other_signs.symbol_end: 0.7, other_signs.lettered_panel: 7, other_signs.junction_number: 2,
    other_signs.distance_plaque: 1.5, other_signs.plaque: 2, other_signs.sign_back: 1.5,
    plates.any_plate: 3, vehicles.number_plate: 3,
}  # fmt: skip


def any_sign(rng: Random) -> Sprite:
    return rng.choices(list(SIGNS), list(SIGNS.values()))[0](rng)
