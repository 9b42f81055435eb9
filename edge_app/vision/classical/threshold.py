"""Adaptive thresholding: Otsu's threshold in stripes, in a sliding window, or on one word to confirm it."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_app import geometry
from edge_app.picture import Picture, Plane
from edge_app.vision.classical.candidates import Segmenter
from edge_app.vision.findings import WordRegion
from edge_app.vision.letters import STROKE, STROKE_DEVIATION, Pieces, find_pieces, pick_letters
from edge_app.vision.segmentation import REGION_LETTERS, standard_patch

_STRIPES = 3
_WINDOW_STEP_PX, _WINDOW_STEPS = 12, 3
_LEVELS_PER_BIN, _BINS = 4, 64
_FLAT_DEVIATION, _FLAT_MARGIN = 5.0, 30.0
"""In grey levels. Otsu would cut a blank window's noise in two, so there ink must stand well clear."""
_DEEPEST_PX = 100.0
_TOWARDS_INK = 0.3
"""Under glare or a shadow, Otsu's own threshold takes part of the paper for ink."""
_CONFIRMING_IOU = 0.5
_CONFIRMING_LETTERS = REGION_LETTERS._replace(max_aspect=8.0, max_deviation_strokes=0.8, max_height_strokes=30.0)
"""A threshold runs blurred letters together where SWT keeps them apart."""


def ink_pieces(ink: NDArray[np.bool_], picture: Picture) -> Pieces:
    """The connected parts of a mask, with stroke widths taken from how deep their pixels lie."""
    depths = np.minimum(cv2.distanceTransform(ink.view(np.uint8), cv2.DIST_L2, 3), _DEEPEST_PX, dtype=np.float32)
    # Raised, all depths are alike enough for `find_pieces` to join them.
    pieces = find_pieces(depths + ink * np.float32(_DEEPEST_PX), picture.luma, picture.chroma)
    # Across a stroke of width w the depth runs evenly up to w/2: its mean is w/4, and its mean square w²/12.
    depth = pieces[:, STROKE] - _DEEPEST_PX - 0.5
    mean_square = pieces[:, STROKE_DEVIATION] ** 2 + depth**2
    pieces[:, STROKE], pieces[:, STROKE_DEVIATION] = 4 * depth, np.sqrt(np.maximum(12 * mean_square - 16 * depth**2, 0))
    return pieces


def _is_light(luma: Plane) -> NDArray[np.bool_]:
    return np.asarray(cv2.threshold(luma, 0, 1, cv2.THRESH_OTSU)[1], bool)


def _in_stripes(picture: Picture) -> Iterator[Pieces]:
    stripes = np.array_split(picture.luma, min(_STRIPES, len(picture.luma)))
    light = np.concatenate([_is_light(stripe) for stripe in stripes])
    return (ink_pieces(ink, picture) for ink in (~light, light))


def otsu(histograms: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Along the last axis: the dark class's last bin, and the deviation between the classes, in bins."""
    bins = np.arange(histograms.shape[-1], dtype=np.float32)
    counts, moments = histograms.cumsum(-1), (histograms * bins).cumsum(-1)
    total = counts[..., -1:]
    between = (moments[..., -1:] * counts - moments * total) ** 2 / np.maximum(counts * (total - counts), 1)
    most = between.max(-1, keepdims=True)
    best = between == most  # every cut through an empty gap is as good, so take the middle one
    return (best * bins).sum(-1) / best.sum(-1, dtype=np.float32), (np.sqrt(most) / np.maximum(total, 1))[..., 0]


def _window_histograms(luma: Plane) -> NDArray[np.float32]:
    """Of every other pixel each way, in square windows that overlap by two thirds."""
    samples = luma[::2, ::2]
    rows, columns = (max(round(side / _WINDOW_STEP_PX), 1) for side in luma.shape)
    row, column = (np.arange(side) * cells // side for side, cells in zip(samples.shape, (rows, columns), strict=True))
    places = (row[:, None] * columns + column) * _BINS + samples // _LEVELS_PER_BIN
    cells = np.bincount(places.ravel(), minlength=rows * columns * _BINS).reshape(rows, columns, _BINS)
    return np.asarray(cv2.boxFilter(cells.astype(np.float32), -1, (_WINDOW_STEPS,) * 2, normalize=False), np.float32)


def _in_windows(picture: Picture) -> Iterator[Pieces]:
    last_dark_bin, deviation = otsu(_window_histograms(picture.luma))
    cut = (last_dark_bin + 1) * _LEVELS_PER_BIN
    margin = _FLAT_MARGIN * (deviation * _LEVELS_PER_BIN < _FLAT_DEVIATION)
    lower, upper = (cv2.resize((cut + side).clip(0, 255).astype(np.uint8), picture.size) for side in (-margin, margin))
    return (ink_pieces(ink, picture) for ink in (picture.luma < lower, picture.luma >= upper))


THRESHOLDS = {"stripes": Segmenter(_in_stripes, scale_step=0.5), "sliding": Segmenter(_in_windows, scale_step=0.5)}


def confirms(picture: Picture, word: WordRegion) -> bool:
    """Whether one threshold, taken on the word alone, also finds letters that stand clear and fill its box."""
    assert word.strokes
    patch, _, expected, _ = standard_patch(picture, word)
    x, y, width, height = map(round, expected)
    cut, _ = cv2.threshold(patch.luma[y : y + height, x : x + max(width, 1)], 0, 1, cv2.THRESH_OTSU)
    cut += _TOWARDS_INK * (word.strokes.ink[0] - cut)
    pieces = ink_pieces((patch.luma > cut) ^ word.strokes.dark_on_light, patch)
    boxes = [
        (left, top, right - left, bottom - top)
        for left, top, right, bottom in pieces[pick_letters(pieces, _CONFIRMING_LETTERS), :4].tolist()
    ]
    inside = [box for box in boxes if geometry.covered(box, expected) > 0.6]
    return bool(inside) and geometry.iou(geometry.union(inside), expected) >= _CONFIRMING_IOU
