"""Chooses among finds that overlap, and puts their odds on the scale of the net's beliefs."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from edge_app.vision.validator import EVEN_BELIEF

_LEAST_LOG_ODDS = -1.5
"""Less likely finds would not stand even if they were read well."""
_MOST_CANDIDATES = 4000
_MOST_OVERLAP = 0.4
"""As a share of the smaller box."""


def as_belief(log_odds: float) -> float:
    return EVEN_BELIEF / (EVEN_BELIEF + (1 - EVEN_BELIEF) * math.exp(-log_odds))


def best_apart(boxes: NDArray[np.float64], log_odds: NDArray[np.float64], ranks: NDArray[np.float64]) -> list[int]:
    """The rows that have a chance and that no row of a higher rank overlaps, highest first."""
    starts, ends, areas = boxes[:, :2], boxes[:, :2] + boxes[:, 2:], boxes[:, 2:].prod(1)
    order, kept = (-ranks).argsort(kind="stable"), []
    waiting = order[log_odds[order] > _LEAST_LOG_ODDS][:_MOST_CANDIDATES]
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        shared = np.maximum(np.minimum(ends[waiting], ends[best]) - np.maximum(starts[waiting], starts[best]), 0)
        waiting = waiting[shared.prod(1) <= _MOST_OVERLAP * np.minimum(areas[waiting], areas[best])]
        kept.append(int(best))
    return kept
