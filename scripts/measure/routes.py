"""Journeys across a border, with the limit that truly binds a car and an 18 t truck after each sign.

The limits are written out here, and not taken from the shipped law, so that a mistake in either shows.
"""

from __future__ import annotations

import math
from typing import NamedTuple

NONE = math.inf


class Step(NamedTuple):
    """What is passed, then the kind of road that follows, its length and its limits."""

    passes: str
    road: str
    km: float
    car: float
    truck: float


class Route(NamedTuple):
    """It runs along `latitude` from the first of `longitudes` towards the second, with the border between them."""

    countries: tuple[str, str]
    latitude: float
    longitudes: tuple[float, float]
    start: str
    steps: tuple[Step, ...]


ROUTES = (
    Route(
        ("DE", "FR"), 48.574, (7.83, 7.77), "2027-03-09T23:10:00+01:00",
        (
            Step("town", "town", 1.5, 50, 50),
            Step("zone 30", "zone", 0.6, 30, 30),
            Step("turn", "zone", 0.5, 30, 30),
            Step("zone end", "town", 0.8, 50, 50),
            Step("30 / 22-6 h", "town", 0.4, 30, 30),
            Step("town exit", "country road", 5, 100, 60),
            Step("70", "country road", 1, 70, 60),
            Step("end", "country road", 3, 100, 60),
            Step("motorway", "motorway", 5, NONE, 80),
            Step("120", "motorway", 3, 120, 80),
            Step("60 / 7,5 t", "motorway", 1.5, 120, 60),
            Step("works 80", "road works", 2, 80, 80),
            Step("end", "motorway", 3, NONE, 80),
            Step("border", "motorway", 0.2, 130, 90),
            Step("motorway", "motorway", 6, 130, 90),
            Step("110", "motorway", 2, 110, 90),
            Step("motorway end", "country road", 4, 80, 80),
            Step("town", "town", 1.5, 50, 50),
            Step("30", "town", 0.3, 30, 30),
            Step("turn", "town", 1, 50, 50),
            Step("town exit", "country road", 3, 80, 80),
        ),
    ),
    Route(
        ("NL", "DE"), 52.31, (6.95, 7.12), "2027-06-16T10:30:00+02:00",
        (
            Step("town", "town", 2, 50, 50),
            Step("turn", "town", 1, 50, 50),
            Step("zone 30", "zone", 0.8, 30, 30),
            Step("home zone", "zone", 0.2, 15, 15),
            Step("home zone end", "zone", 0.4, 30, 30),
            Step("zone end", "town", 1, 50, 50),
            Step("town exit", "country road", 4, 80, 80),
            Step("zone 60", "zone", 2, 60, 60),
            Step("turn", "zone", 1, 60, 60),
            Step("zone end", "country road", 2, 80, 80),
            Step("motorway", "motorway", 1, 100, 80),
            Step("100 / 6-19 h", "motorway", 6, 100, 80),
            Step("works 70", "road works", 1.5, 70, 70),
            Step("end", "motorway", 2, 100, 80),
            Step("border", "motorway", 0.2, NONE, 80),
            Step("motorway", "motorway", 5, NONE, 80),
            Step("motorway end", "country road", 3, 100, 60),
            Step("turn", "country road", 3, 100, 60),
            Step("works 50", "road works", 0.6, 50, 50),
            Step("end", "country road", 2, 100, 60),
            Step("town", "town", 2, 50, 50),
        ),
    ),
    Route(
        ("AT", "IT"), 46.74, (12.45, 12.3), "2027-09-04T15:00:00+02:00",
        (
            Step("motorway", "motorway", 6, 130, 80),
            Step("100", "motorway", 3, 100, 80),
            Step("works 60", "road works", 1.5, 60, 60),
            Step("end", "motorway", 3, 130, 80),
            Step("motorway end", "country road", 4, 100, 70),
            Step("town", "town", 1.5, 50, 50),
            Step("zone 30", "zone", 0.7, 30, 30),
            Step("zone end", "town", 0.8, 50, 50),
            Step("town exit", "country road", 4, 100, 70),
            Step("border", "country road", 0.2, 90, 70),
            Step("town", "town", 1.5, 50, 50),
            Step("turn", "town", 1, 50, 50),
            Step("town exit", "country road", 4, 90, 70),
            Step("50 / lorry", "country road", 1, 90, 50),
            Step("70", "country road", 1, 70, 70),
            Step("motorway", "motorway", 6, 130, 80),
        ),
    ),
)  # fmt: skip
