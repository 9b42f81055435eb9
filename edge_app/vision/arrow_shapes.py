"""Tells an arrow from other shapes, and which way it points, by the nearest of many drawn examples."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_app.messages import Arrow
from edge_app.picture import Plane

Polygon = list[tuple[float, float]]
_HEADINGS_DEG: dict[Arrow, int] = dict(zip(get_args(Arrow), range(180, 540, 45), strict=True))
"""Clockwise from the right."""
_GRID_PX, _CANVAS_PX, _UNIT_PX = 14, 160, 22
_KINDS: list[Arrow | None] = [*_HEADINGS_DEG, None]
_SOME_LIKENESS, _LEAST_LIKENESS, _LEAST_LEAD = 0.72, 0.8, 0.09
_ASPECT_COST = 0.25
"""For each unit of difference in the log of the aspect."""
_OTHER_SHAPES = "ABCDEFGHJKLMNPRSTUVWXYZ123456789&+?rtfyk"


class Examples(NamedTuple):
    patterns: NDArray[np.float32]
    log_aspects: NDArray[np.float32]
    kinds: NDArray[np.int64]
    """Places in `_KINDS`."""


def _pattern(mask: Plane) -> tuple[NDArray[np.float32], float]:
    """The shape stretched to a square, with no mean and unit length; and the log of its aspect."""
    x, y, width, height = cv2.boundingRect(mask)
    small = cv2.resize(mask[y : y + height, x : x + width], (_GRID_PX, _GRID_PX), interpolation=cv2.INTER_AREA)
    soft = cv2.GaussianBlur(small.astype(np.float32), (3, 3), 0.7).ravel()
    soft = soft - float(soft.mean())
    return np.asarray(soft / (np.linalg.norm(soft) + 1e-6), np.float32), math.log(width / height)


def _drawn(polygons: list[Polygon], heading_deg: float) -> Plane:
    """The polygons point to the right, and their head is two units wide."""
    turn = cv2.getRotationMatrix2D((0, 0), -heading_deg, _UNIT_PX)[:, :2]
    canvas = np.zeros((_CANVAS_PX, _CANVAS_PX), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(canvas, [np.round(np.array(polygon) @ turn.T + _CANVAS_PX / 2).astype(np.int32)], (255,))
    return canvas


def _solid_head(length: float, barb: float = 0.0) -> Polygon:
    return [(2, 0), (2 - length, 1), (2 - length + barb, 0), (2 - length, -1)]


def _open_head(length: float, thickness: float) -> Polygon:
    back = 2 - length - thickness
    return [(2, 0), (2 - length, 1), (back, 1), (2 - thickness, 0), (back, -1), (2 - length, -1)]


def _shaft(length: float, half_width: float) -> Polygon:
    return [(1.5, half_width), (2 - length, half_width), (2 - length, -half_width), (1.5, -half_width)]


def _arrows() -> Iterator[tuple[Plane, Arrow]]:
    heads = [*map(_solid_head, (0.9, 1.3, 1.75)), _solid_head(1.8, 0.4), _open_head(1, 0.35), _open_head(1, 0.7)]
    for arrow, heading in _HEADINGS_DEG.items():
        for head, length, half_width in itertools.product(heads, (2.2, 2.8, 3.5, 4.3, 5.4), (0.14, 0.27, 0.4, 0.54)):
            yield _drawn([head, _shaft(length, half_width)], heading), arrow
        if arrow in ("left", "right"):  # upright, these are an A and a V
            for head in (_solid_head(1.1), _solid_head(1.7), *(_open_head(1, each) for each in (0.3, 0.55, 0.85))):
                yield _drawn([head], heading), arrow
    for length in (0.7, 1.0):  # over a lane, short and wide
        yield _drawn([_solid_head(length), _shaft(length + 0.45, 0.25)], _HEADINGS_DEG["down"]), "down"


def _other_shapes() -> Iterator[Plane]:
    for character, thickness in itertools.product(_OTHER_SHAPES, (5, 12)):
        canvas = np.zeros((_CANVAS_PX, _CANVAS_PX), np.uint8)
        yield np.asarray(cv2.putText(canvas, character, (30, 120), 0, 3, (255,), thickness), np.uint8)
    square: Polygon = [(1, 1), (1, -1), (-1, -1), (-1, 1)]
    shield: Polygon = [(1.2, 0), (0.4, 1), (-1, 1), (-1, -1), (0.4, -1)]
    yield _drawn([[(math.cos(step / 4), math.sin(step / 4)) for step in range(25)]], 0)
    for heading in _HEADINGS_DEG.values():
        yield _drawn([[(x, y / 3) for x, y in square], [(x / 3, y) for x, y in square]], heading)
        yield from (_drawn([shape], heading) for shape in (square, shield, _shaft(3, 0.3), _shaft(2, 0.5)))
        if heading % 180:
            yield from (_drawn([_solid_head(length)], heading) for length in (1.0, 1.7))


@functools.cache
def examples() -> Examples:
    drawn = [*_arrows(), *((shape, None) for shape in _other_shapes())]
    patterns, log_aspects = zip(*(_pattern(mask) for mask, _ in drawn), strict=True)
    kinds = [_KINDS.index(arrow) for _, arrow in drawn]
    return Examples(np.array(patterns), np.array(log_aspects, np.float32), np.array(kinds))


def arrow_in(mask: Plane) -> tuple[bool, Arrow | None]:
    """Whether it may be an arrow, and its direction. A bar or a blob is a little like all, so one must stand out."""
    known, (pattern, log_aspect) = examples(), _pattern(mask)
    likeness = known.patterns @ pattern - _ASPECT_COST * np.abs(known.log_aspects - log_aspect)
    best = int(likeness.argmax())
    stands_out = likeness[best] - likeness[known.kinds != known.kinds[best]].max() >= _LEAST_LEAD
    arrow = _KINDS[known.kinds[best]]
    may_be_one = arrow is not None and bool(likeness[best] >= _SOME_LIKENESS)
    return may_be_one, arrow if likeness[best] >= _LEAST_LIKENESS and stands_out else None
