"""The country and the local time, from the position and offline, unless the config fixes them."""

from __future__ import annotations

import functools
from datetime import datetime
from importlib import resources
from zoneinfo import ZoneInfo

from edge_app.config import Config
from edge_app.messages import Position


@functools.cache
def _countries() -> dict[str, str]:
    """By time zone. Each zone in this table lies in one country, so the map of zones is also one of borders."""
    table = resources.files("tzdata").joinpath("zoneinfo").joinpath("zone.tab").read_text("utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return {row[2]: row[0] for row in rows}


@functools.cache
def _zones_of(country: str | None) -> list[str]:
    return [zone for zone, own in _countries().items() if own == country]


class Locator:
    """Keeps the last place through a tunnel, at sea, and where two countries claim the ground."""

    def __init__(self, config: Config) -> None:
        self._region, self._fixed_zone = config.region, config.vehicle.time_zone
        self._zone: str | None = None

    @property
    def country(self) -> str | None:
        return self._region or (self._zone and _countries()[self._zone])

    def move(self, position: Position) -> None:
        if self._region and (self._fixed_zone or len(_zones_of(self._region)) == 1):
            return
        import tzfpy  # 30 MB, so only once there is a position to look up

        zones = [zone for zone in tzfpy.get_tzs(position.longitude, position.latitude) if zone in _countries()]
        if len({_countries()[zone] for zone in zones}) == 1:
            self._zone = zones[0]

    def zone(self, utc_s: float) -> ZoneInfo | None:
        """None unless all the zones that it may be in show the same time then."""
        name = self._fixed_zone or self._zone
        zones = [ZoneInfo(name) for name in ([name] if name else _zones_of(self._region))]
        offsets = {datetime.fromtimestamp(utc_s, zone).utcoffset() for zone in zones}
        return zones[0] if len(offsets) == 1 else None

    def local_s(self, utc_s: float) -> float | None:
        """What the clocks here show, as seconds since they showed 1970."""
        zone = self.zone(utc_s)
        offset = datetime.fromtimestamp(utc_s, zone).utcoffset() if zone else None
        return None if offset is None else utc_s + offset.total_seconds()
