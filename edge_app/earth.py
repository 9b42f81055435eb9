"""Distances on the earth, which is a sphere to within half a percent."""

from __future__ import annotations

import math

from edge_app.messages import Position

_RADIUS_M = 6_371_000.0


def metres_between(a: Position, b: Position) -> float:
    north, east = math.radians(b.latitude - a.latitude), math.radians(b.longitude - a.longitude)
    narrowing = math.cos(math.radians(a.latitude)) * math.cos(math.radians(b.latitude))
    haversine = math.sin(north / 2) ** 2 + narrowing * math.sin(east / 2) ** 2
    return 2 * _RADIUS_M * math.asin(min(math.sqrt(haversine), 1.0))


def moved(start: Position, north_deg: float, east_deg: float) -> Position:
    return Position(start.latitude + north_deg, math.remainder(start.longitude + east_deg, 360))


def part_way(a: Position, b: Position, share: float) -> Position:
    """For points close together, also across the date line."""
    return moved(a, share * (b.latitude - a.latitude), share * math.remainder(b.longitude - a.longitude, 360))
