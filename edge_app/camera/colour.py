"""Brings a decoder's planes to limited-range BT.601, which `Picture` and the nets assume."""

from __future__ import annotations

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_app.picture import Picture

BT709, BT601, BT2020 = 1, 6, 9
"""FFmpeg's numbers for the matrices. A picture that names none is taken to be BT.601."""
_RED_AND_BLUE_WEIGHTS = {BT601: (0.299, 0.114), BT709: (0.2126, 0.0722), BT2020: (0.2627, 0.0593)}
_NEUTRAL, _BLACK = 128, 16
_LIMITED_SPANS, _FULL_SPANS = (219, 224, 224), (255, 255, 255)


def _rgb_to_yuv(matrix: int, full_range: bool) -> NDArray[np.float64]:
    red, blue = _RED_AND_BLUE_WEIGHTS[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    rows = [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
    return np.asarray(np.diag(_FULL_SPANS if full_range else _LIMITED_SPANS) @ rows)


@functools.cache
def _conversion(matrix: int, full_range: bool) -> list[list[float]]:
    """Each new plane as a mix of the old Y, U and V, counted from black and from neutral."""
    rows: list[list[float]] = (_rgb_to_yuv(BT601, False) @ np.linalg.inv(_rgb_to_yuv(matrix, full_range))).tolist()
    return rows


def standardised(picture: Picture, matrix: int, full_range: bool) -> Picture:
    """The mix is made on the planes, at a fraction of the cost of a trip through RGB."""
    matrix = matrix if matrix in _RED_AND_BLUE_WEIGHTS else BT601
    if matrix == BT601 and not full_range:
        return picture
    u, v = picture.chroma
    rows = _conversion(matrix, full_range)
    tint, *chroma = (
        cv2.addWeighted(u, from_u, v, from_v, _NEUTRAL * (1 - from_u - from_v)) for _, from_u, from_v in rows
    )
    gain = rows[0][0]
    offset = _BLACK - gain * (0 if full_range else _BLACK)
    if matrix == BT601:
        luma = cv2.convertScaleAbs(picture.luma, alpha=gain, beta=offset)
    else:
        tint = cv2.resize(tint, picture.size, interpolation=cv2.INTER_NEAREST)
        luma = cv2.addWeighted(picture.luma, gain, tint, 1, offset - _NEUTRAL)
    return Picture(np.asarray(luma, np.uint8), np.array(chroma, np.uint8))
