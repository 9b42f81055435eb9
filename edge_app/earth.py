"""Distances on the earth, which is a sphere to within half a percent."""

from __future__ import annotations

import math

from edge_app.messages import Position

_RADIUS_M = 6_371_000.0
_METRES_IN_A_DEGREE = math.radians(_RADIUS_M)
Point = tuple[float, float, float]
"""Metres from the middle of the earth."""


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


def offset_m(start: Position, end: Position) -> complex:
    """East + i north, for points close together."""
    east_deg, north_deg = math.remainder(end.longitude - start.longitude, 360), end.latitude - start.latitude
    return complex(east_deg * math.cos(math.radians(start.latitude)), north_deg) * _METRES_IN_A_DEGREE


def displaced(start: Position, offset: complex) -> Position:
    """The inverse of `offset_m`. It stops at a pole."""
    degrees = offset / _METRES_IN_A_DEGREE
    north_deg = min(max(degrees.imag, -90 - start.latitude), 90 - start.latitude)
    return moved(start, north_deg, degrees.real / math.cos(math.radians(start.latitude)))


def in_space(latitude: float, longitude: float) -> Point:
    """Where distances and means need no care at the date line or the poles."""
    north, east = math.radians(latitude), math.radians(longitude)
    from_the_axis = _RADIUS_M * math.cos(north)
    return from_the_axis * math.cos(east), from_the_axis * math.sin(east), _RADIUS_M * math.sin(north)


def on_the_ground(point: Point) -> Position:
    x, y, z = point
    return Position(math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x)))
