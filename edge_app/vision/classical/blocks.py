"""The stroke filter's detector: an SVM marks blocks as text at four scales, and groups of blocks become words."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_app.geometry import Box
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.vision.classical.ranking import as_belief, best_apart
from edge_app.vision.classical.scales import resized
from edge_app.vision.classical.stroke_filter import FEATURES, STEP_PX, Floats, block_features, stroke_maps
from edge_app.vision.findings import WordRegion

SCALES = (1.0, 0.75, 0.5, 0.4)
_LEAST_ENERGY = 1.0
"""A block whose features are all below this is blank, and is not worth the SVM's time."""
_BLANK_SCORE = -2.0
_SCORED_AT_ONCE = 2048
"""So that the kernel matrix stays in the cache."""
_NEIGHBOURHOOD = np.array([[1, 1, 1], [1, 4, 1], [1, 1, 1]], np.float32) / 12
_TEXT_SCORE = 0.3
_LEAST_BLOCKS, _LEAST_EXTENT = 4, 0.2
_INKED_ROW, _INKED_COLUMN = 0.35, 0.15
"""Of the typical row's or column's response."""


def scaled_maps(picture: Picture) -> Iterator[list[Floats]]:
    for scale in SCALES:
        width, height = (max(round(side * scale), 1) for side in picture.size)
        yield stroke_maps(resized(picture.luma, (width, height)))


def is_busy(features: Floats) -> NDArray[np.bool_]:
    return np.asarray(features.max(-1) >= _LEAST_ENERGY)


def _block_scores(svm: Model, features: Floats) -> Floats:
    """Above zero is text. Neighbours have a say, which cuts thin bridges to clutter and fills holes."""
    rows, scores = features.reshape(-1, FEATURES), np.full(features.shape[:2], _BLANK_SCORE, np.float32)
    busy = np.flatnonzero(is_busy(rows))
    for start in range(0, len(busy), _SCORED_AT_ONCE):
        batch = busy[start : start + _SCORED_AT_ONCE]
        scores.flat[batch] = svm(rows[batch])[0]
    return np.asarray(cv2.filter2D(scores, -1, _NEIGHBOURHOOD), np.float32)


def _lines(response: Floats) -> Iterator[Box]:
    """Blocks are coarse, and bridge the gaps between lines. The responses under them show where the ink is."""
    by_row = response.mean(1)
    inked = by_row > _INKED_ROW * np.median(by_row)
    for top, bottom in np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2).tolist():
        by_column = response[top:bottom].mean(0)
        columns = np.flatnonzero(by_column > _INKED_COLUMN * by_column.mean())
        if bottom - top >= STEP_PX and columns[-1] - columns[0] >= bottom - top:
            yield columns[0], top, columns[-1] + 1 - columns[0], bottom - top


def _groups(svm: Model, maps: list[Floats]) -> Iterator[tuple[Box, float]]:
    features = block_features(maps)
    if not features.size:
        return
    scores = _block_scores(svm, features)
    _, labels, stats, _ = cv2.connectedComponentsWithStats((scores > _TEXT_SCORE).view(np.uint8), connectivity=4)
    for label, (x, y, width, height, blocks) in enumerate(stats.tolist()):
        if label and blocks >= max(_LEAST_BLOCKS, _LEAST_EXTENT * width * height):
            cells = np.s_[y : y + height, x : x + width]
            pixels = np.s_[y * STEP_PX : (y + height + 1) * STEP_PX, x * STEP_PX : (x + width + 1) * STEP_PX]
            score = float(scores[cells][labels[cells] == label].mean())
            for left, top, *size in _lines(np.sum([each[pixels] for each in maps], 0)):
                yield (x * STEP_PX + left, y * STEP_PX + top, size[0], size[1]), score


def find_words(picture: Picture, svm: Model) -> list[WordRegion]:
    """Likeliest first. A find is often a whole line: the reader splits it at the spaces."""
    found = [
        (*np.divide(box, scale), score)
        for scale, maps in zip(SCALES, scaled_maps(picture), strict=True)
        for box, score in _groups(svm, maps)
    ]
    table = np.array(found).reshape(-1, 5)
    log_odds = 3 * (table[:, 4] - 0.7)
    return [
        WordRegion(tuple(table[i, :4].tolist()), as_belief(log_odds[i]))
        for i in best_apart(table[:, :4], log_odds, log_odds)
    ]
