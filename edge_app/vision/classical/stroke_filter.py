"""The stroke filter's four maps, and the 24 features of each block of them."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_app.picture import Plane

Floats = NDArray[np.float32]
BLOCK_PX, STEP_PX, FEATURES = 16, 8, 24
HORIZONTAL, VERTICAL = 0, 1
"""The other two maps are the diagonals."""
_FLANKS_PX = (((4, 0), (10, 0)), ((0, 4), (0, 10)), ((3, 3), (7, 7)), ((3, -3), (7, -7)))
"""For each orientation, how far down and right of the strip a flank lies: for thin strokes, and for thick ones."""
_REACH_PX = 10
_STRIP_PX = (3, 3)
_LEAST_DEVIATION = 2.0
_CELL_PX, _COLUMN_PX = 4, 2
_EVEN, _CENTRED = np.full(4, 1 / 4), np.array([1, 3, 3, 1]) / 8
"""Weights for the four cells along a block's side."""


def stroke_maps(luma: Plane) -> list[Floats]:
    """(|μ1-μ2| + |μ1-μ3| - |μ2-μ3|) / max(deviation, 2), for a strip and its two flanks, by orientation."""
    mean = cv2.boxFilter(luma, cv2.CV_32F, _STRIP_PX)
    variance = cv2.sqrBoxFilter(luma, cv2.CV_32F, _STRIP_PX) - mean * mean
    gain, strip = 2 / np.sqrt(np.maximum(variance, _LEAST_DEVIATION**2)), cv2.convertScaleAbs(mean)
    padded = cv2.copyMakeBorder(strip, *(_REACH_PX,) * 4, cv2.BORDER_REPLICATE)

    def flank(down: int, right: int) -> cv2.typing.MatLike:
        return padded[_REACH_PX + down :, _REACH_PX + right :][: luma.shape[0], : luma.shape[1]]

    def clearance(down: int, right: int) -> cv2.typing.MatLike:
        """Half the numerator: how far the strip is lighter than both flanks, or darker. Bytes stop at zero."""
        one, other = flank(down, right), flank(-down, -right)
        return cv2.add(cv2.subtract(strip, cv2.max(one, other)), cv2.subtract(cv2.min(one, other), strip))

    return [np.asarray(gain * cv2.max(clearance(*thin), clearance(*thick)), np.float32) for thin, thick in _FLANKS_PX]


def _halved(values: cv2.typing.MatLike) -> cv2.typing.MatLike:
    return cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def block_features(maps: list[Floats]) -> Floats:
    """[rows, columns, 24] for blocks that overlap by half. Logarithms, as the responses span two decades.

    Each map gives a mean, a deviation and an energy weighted to the block's centre. Then come the means of four
    rows of the horizontal map, and of eight columns of the vertical map.
    """
    rows, columns = (max(side // STEP_PX - 1, 0) for side in maps[0].shape)
    if not rows * columns:
        return np.zeros((rows, columns, FEATURES), np.float32)

    def weighed(cells: cv2.typing.MatLike, across: NDArray[np.float64], down: NDArray[np.float64]) -> Floats:
        return np.asarray(cv2.sepFilter2D(cells, -1, across, down, anchor=(0, 0)), np.float32)

    def per_block(cells: Floats, stride: int = STEP_PX // _CELL_PX) -> Floats:
        return cells[::stride, ::stride][:rows, :columns]

    features, profiles = [], []
    for orientation, whole in enumerate(maps):
        responses = whole[: (rows + 1) * STEP_PX, : (columns + 1) * STEP_PX]
        fine = _halved(responses)
        cells, squares = _halved(fine), _halved(_halved(responses * responses))
        mean = per_block(weighed(cells, _EVEN, _EVEN))
        variance = np.maximum(per_block(weighed(squares, _EVEN, _EVEN)) - mean * mean, 0)
        features += [mean, np.sqrt(variance), np.sqrt(per_block(weighed(squares, _CENTRED, _CENTRED)))]
        if orientation == HORIZONTAL:
            bands = weighed(cells, _EVEN, np.ones(1))
            profiles += [per_block(bands[band:]) for band in range(BLOCK_PX // _CELL_PX)]
        elif orientation == VERTICAL:
            count = BLOCK_PX // _COLUMN_PX
            bands = weighed(fine, np.ones(1), np.full(count, 1 / count))
            profiles += [per_block(bands[:, band:], STEP_PX // _COLUMN_PX) for band in range(count)]
    return np.asarray(np.log1p(np.stack(features + profiles, -1)), np.float32)
