"""Takes the scatter out of a logged track. Unlike a live receiver, a log also has the fixes that come after."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from edge_app.earth import displaced, offset_m
from edge_app.locating.smoothing import smoothed
from edge_app.vehicle.fixes import Fix, speed_between

_STEPS_S = (0.4, 2.5)
"""Quicker fixes are averaged where they are used, and between slower ones the road may do anything."""
_BLOCK, _MARGIN = 12, 8
"""So many fixes are smoothed at a time, with so many more on either side."""
_SCATTERS_M = (0.05, 0.3, 2.0)
_ACCELERATIONS_MPS2 = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


def _follows_on(fix: Fix, later: Fix) -> bool:
    return _STEPS_S[0] <= later.time_s - fix.time_s <= _STEPS_S[1] and speed_between(fix, later) is not None


def _runs(fixes: Sequence[Fix]) -> Iterator[Sequence[Fix]]:
    breaks = [index for index, pair in enumerate(itertools.pairwise(fixes), 1) if not _follows_on(*pair)]
    return (fixes[start:end] for start, end in itertools.pairwise([0, *breaks, len(fixes)]))


def _smoothed(fixes: Sequence[Fix]) -> Sequence[Fix]:
    if len(fixes) <= 3:  # too few to tell scatter from a bend
        return fixes
    first = fixes[0]
    points = np.array([offset_m(first.position, fix.position) for fix in fixes])
    times_s = np.array([fix.time_s - first.time_s for fix in fixes], complex)
    points = smoothed(points, times_s, _SCATTERS_M, _ACCELERATIONS_MPS2).tolist()
    return [fix._replace(position=displaced(first.position, point)) for fix, point in zip(fixes, points, strict=True)]


def steadied(fixes: Sequence[Fix]) -> list[Fix]:
    steady: list[Fix] = []
    for run in _runs(fixes):
        for start in range(0, len(run), _BLOCK):
            before = min(start, _MARGIN)
            steady += _smoothed(run[start - before : start + _BLOCK + _MARGIN])[before : before + _BLOCK]
    return steady
