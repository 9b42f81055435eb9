"""What a country's law sets where no number is posted, and what it caps. `law.toml` holds the figures."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from edge_app.config import VehicleClass
from edge_app.countries import country_code
from edge_app.signs.schedule import is_in_schedule, parse_schedule
from edge_app.toml_file import load_toml

SHIPPED_LAW = Path(__file__).with_name("law.toml")
UNLIMITED = math.inf
RoadKind = Literal["town", "rural", "motorway"]
Speed = Annotated[int, Meta(ge=5, le=200)]
Figure = Speed | Annotated[list[Speed], Meta(min_length=1)] | Literal["unlimited"]
"""A list says that it is one of these, by something that a camera cannot tell."""


class Situation(NamedTuple):
    """The vehicle, here and now. None is what it has not said."""

    vehicle: VehicleClass
    mass_t: float
    trailer: bool = False
    subregion: str | None = None
    local: datetime | None = None
    wet: bool | None = None
    night: bool | None = None


class Row(Struct, frozen=True):
    """Figures for kinds of road, which hold if all of its tests pass."""

    town: Figure | None = None
    rural: Figure | None = None
    motorway: Figure | None = None
    vehicles: list[VehicleClass] = []
    over_t: float = 0.0
    trailer: bool = False
    subregions: list[str] = []
    hours: str | None = None

    def __post_init__(self) -> None:
        if self.hours and not parse_schedule(self.hours.upper()):
            raise ValueError(f"hours {self.hours!r} must be like '6-19 h' or 'Mo-Fr 7:30-16 h'")
        for name in self.subregions:
            if not re.fullmatch(r"[A-Z]{2}-[A-Z0-9]{1,3}", name):
                raise ValueError(f"subregion {name!r} must be an ISO 3166-2 code, such as BE-VLG")

    def figures(self, road: RoadKind) -> set[float]:
        figure: Figure | None = getattr(self, road)
        if isinstance(figure, str):
            return {UNLIMITED}
        return set(figure) if isinstance(figure, list) else {figure} if figure else set()

    def fits(self, situation: Situation) -> bool | None:
        """None if that depends on what is not known."""
        is_of_the_class = not self.vehicles or situation.vehicle in self.vehicles
        if not is_of_the_class or situation.mass_t <= self.over_t or (self.trailer and not situation.trailer):
            return False
        answers: set[bool | None] = {True}
        if self.subregions:
            is_known = (situation.subregion or "")[:2] == self.subregions[0][:2]
            answers.add(situation.subregion in self.subregions if is_known else None)
        if self.hours:
            answers.add(is_in_schedule(self.hours.upper(), situation.local))
        return False if False in answers else None if None in answers else True


class Law(Struct, frozen=True):
    """Speeds are in the country's unit. docs/law.md explains the keys."""

    country: str
    source: str
    checked: date
    defaults: list[Row] = []
    caps: list[Row] = []
    home_zone: Speed | None = None
    fastest_rural: Speed | None = None
    wet: dict[Speed, Speed] = {}
    town_sign_limits_the_town: bool = False

    def __post_init__(self) -> None:
        country_code(self.country)

    def default_on(self, road: RoadKind, situation: Situation) -> set[float]:
        """Each figure that it may be; empty if the law is not known."""
        possible: set[float] = set()
        for row in self.defaults:
            if row.figures(road) and (fits := row.fits(situation)) is not False:
                possible |= row.figures(road)
                if fits:
                    return possible
        return set()

    def capped(self, speeds: set[float], road: RoadKind, situation: Situation) -> set[float]:
        for row in self.caps:
            if row.figures(road) and (fits := row.fits(situation)) is not False:
                lowered = {min(speed, cap) for speed in speeds for cap in row.figures(road)}
                speeds = lowered if fits else speeds | lowered
        return speeds


class LawFile(Struct, frozen=True):
    law: list[Law] = []


def load_laws(user_files: Sequence[str]) -> dict[str, Law]:
    """By country. A user's entry takes the place of the shipped one."""
    files = [load_toml(path, LawFile, "law") for path in (SHIPPED_LAW, *map(Path, user_files))]
    return {country_code(law.country): law for file in files for law in file.law}
