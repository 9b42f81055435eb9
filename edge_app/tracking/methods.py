"""The production tracker's parts, and those of the trackers that the papers compare it with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from edge_app.config import TrackingConfig
from edge_app.geometry import Box
from edge_app.tracking import merging
from edge_app.tracking.following import ColourFollower, Follower, ParticleFollower, Textness
from edge_app.tracking.track import Patience, Region, Track
from edge_app.tracking.votes import LatestRead, WordRecord
from edge_app.vision.thog import Floats

Matcher = Callable[[Sequence[Track], Sequence[Box], Sequence[Region], Floats], list[tuple[int, int]]]
"""Pairs tracks, which were at these boxes, with regions, which have these appearances."""
_NO_MEMORY = Patience(looks_to_confirm=1, misses_to_lose=1, misses_to_lose_confirmed=1)


class Method(NamedTuple):
    follower: Follower
    match: Matcher
    word_record: type[WordRecord]
    patience: Patience = Patience()


def tracking_method(config: TrackingConfig, textness: Textness) -> Method:
    record = WordRecord if config.votes else LatestRead
    methods = {
        "thog": Method(ParticleFollower(textness), merging.match, record),
        "hsv": Method(ColourFollower(textness), merging.match, record),
        "centroid": Method(Follower(), merging.nearest_centroids, record),
        "detection": Method(Follower(), merging.match, LatestRead, _NO_MEMORY),
    }
    return methods[config.method]
