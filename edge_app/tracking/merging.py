"""Which detection is which track, judged where the tracks were on the detection's own frame."""

from __future__ import annotations

import math
from collections.abc import Sequence

import lap
import numpy as np
from numpy.typing import NDArray

from edge_app.geometry import Box, centre, covered, shared_height
from edge_app.tracking.track import Region, Track
from edge_app.vision.findings import WordRegion

_LEAST_AFFINITY, _SURE = 0.05, 0.5
_POSITION_HEIGHTS, _POSITION_WIDTHS = 0.4, 0.15
_DOUBLE_IOU = 0.55
_LINK_HEIGHTS = 3.0
_LOG_SIZE = 0.28
_APPEARANCE_DISTANCE = 0.45
_SAME_TEXT_SLACK, _LOST_SLACK = 3.0, 2.0


def _spelling(region: Region) -> str | None:
    """What a region is sure enough to say: a word's text, or a face and its number."""
    if isinstance(region, WordRegion):
        return region.text.upper() if region.text and region.confidence > _SURE else None
    is_sure = region.number and min(region.face_confidence, region.number_confidence) > _SURE
    return f"{region.face.name} {region.number}" if is_sure else None


def _said_by(track: Track) -> str | None:
    if track.text:
        return track.text.upper()
    return _spelling(track.last_region) if track.hits == 1 or not track.is_word else None


def match(
    tracks: Sequence[Track], boxes_then: Sequence[Box], regions: Sequence[Region], looks: NDArray[np.float32]
) -> list[tuple[int, int]]:
    """Hungarian matching on a product of Gaussians in position, size and appearance.

    Their normalising constants are left out and their widths follow the box, or nothing would pass.
    """
    if not tracks or not regions:
        return []
    was, now = np.array(boxes_then)[:, None], np.array([region.box for region in regions])[None]
    spellings = [_spelling(region) for region in regions]
    texts = [_said_by(track) for track in tracks]
    same_text = np.array([[text is not None and text == spelling for spelling in spellings] for text in texts])
    adrift = np.array([[track.lost_ns is not None or track.hits == 1] for track in tracks])
    slack = np.where(same_text, _SAME_TEXT_SLACK, 1.0) * np.where(adrift, _LOST_SLACK, 1.0)
    shift = now[..., :2] + now[..., 2:] / 2 - was[..., :2] - was[..., 2:] / 2
    height = np.maximum(was[..., 3], now[..., 3])
    position = (shift[..., 0] / (_POSITION_HEIGHTS * height + _POSITION_WIDTHS * was[..., 2])) ** 2
    position += (shift[..., 1] / (_POSITION_HEIGHTS * height)) ** 2
    size = ((np.log(now[..., 2:] / was[..., 2:]) / _LOG_SIZE) ** 2).sum(2)
    appearance = (1 - np.stack([track.template for track in tracks]) @ looks.T) / _APPEARANCE_DISTANCE**2
    affinity = np.exp(-(position / slack**2 + size / slack + appearance) / 2)
    affinity *= np.array([[track.is_word == isinstance(region, WordRegion) for region in regions] for track in tracks])
    # A track that has drifted off its word must not take over the word next to it.
    other_text = np.array([[None not in (text, spelling) for spelling in spellings] for text in texts]) & ~same_text
    affinity[other_text & adrift & np.array([[track.text is not None] for track in tracks])] = 0
    affinity[affinity <= _LEAST_AFFINITY] = 0
    seniority = np.array([[1.0 if track.confirmed else 0.5] for track in tracks])
    columns, _ = lap.lapjv(1 - affinity * seniority, extend_cost=True, return_cost=False)
    return [(row, column) for row, column in enumerate(columns.tolist()) if column >= 0 and affinity[row, column]]


def nearest_centroids(
    tracks: Sequence[Track], boxes_then: Sequence[Box], regions: Sequence[Region], _looks: NDArray[np.float32]
) -> list[tuple[int, int]]:
    """The thesis's linking: the nearest pairs first, whatever they look like."""
    near = sorted(
        (distance, row, column)
        for row, (track, box) in enumerate(zip(tracks, boxes_then, strict=True))
        for column, region in enumerate(regions)
        if track.is_word == isinstance(region, WordRegion)
        and (distance := math.dist(centre(box), centre(region.box))) < _LINK_HEIGHTS * box[3]
    )
    pairs: dict[int, int] = {}
    for _, row, column in near:
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return list(pairs.items())


def joined_in(box: Box, tracks: Sequence[Track], boxes_then: Sequence[Box]) -> list[Track]:
    """The words that one detected box has run together, if it holds more than one."""
    parts = [
        track
        for track, then in zip(tracks, boxes_then, strict=True)
        if track.is_word
        and track.confirmed
        and track.lost_ns is None
        and covered(then, box) > 0.7
        and shared_height(then, box) > 0.6 * box[3]
    ]
    return parts if len(parts) > 1 else []


def same_place(boxes: Sequence[Box]) -> list[list[int]]:
    """The pairs of boxes that mostly overlap, the earlier first."""
    corner, size = np.hsplit(np.array(boxes).reshape(-1, 4), 2)
    sides = np.minimum((corner + size)[:, None], corner + size) - np.maximum(corner[:, None], corner)
    shared, areas = sides.clip(0).prod(2), size.prod(1)
    return list(np.argwhere(np.triu(shared > _DOUBLE_IOU * (areas[:, None] + areas - shared), 1)).tolist())
