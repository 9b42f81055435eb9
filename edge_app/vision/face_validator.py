"""A second opinion on a face, from an SVM on HOG. It shares no features with the face net, and so few mistakes."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace
from numba import njit

from edge_app.inference import Model
from edge_app.picture import Picture, Plane
from edge_app.vision.faces import Face
from edge_app.vision.findings import SignRegion
from edge_app.vision.sign_face import face_patch
from edge_app.vision.thog import BINS, Floats, add_vote, gradients

VALIDATED_FACES = (Face.STOP, Face.YIELD, Face.NO_ENTRY, Face.LIMIT_END, Face.ADVISORY, Face.LIMIT_AHEAD)
"""The SVM's output columns. On a limit, the reader is the second opinion."""
_LUMA_CELLS, _RED_CELLS = 6, 3
SIZE = (_LUMA_CELLS**2 + _RED_CELLS**2) * BINS
_SPREAD = 40.0
"""Each plane is scaled to this deviation, so that dusk and noon look alike to `gradients`."""
_RED_WEIGHT = 0.6
_LEAST_MARGINS = dict.fromkeys(VALIDATED_FACES, 0.4) | {
    Face.LIMIT_END: -0.5,
    Face.ADVISORY: -1.0,
    Face.LIMIT_AHEAD: -1.0,
}
"""An order needs the SVM's support. Those three have too many forms for it, so it must be well against."""
_OVERRULED_CONFIDENCE = 0.3
_AGREEING_MARGIN, _DOUBT_LEFT = 1.5, 0.25
"""Where it agrees outright, only this share of the net's doubt remains."""


@njit(cache=True, fastmath=True)
def _hog(plane: Plane, cells: int) -> Floats:
    """Square roots of a histogram of directions for each cell, of unit length together."""
    pixels = plane.astype(np.float32)
    strength, direction = gradients(pixels * np.float32(_SPREAD / (pixels.std() + 1)))
    histograms = np.full((cells, cells, BINS), 1e-3, np.float32)
    for y in range(strength.shape[0]):
        for x in range(strength.shape[1]):
            cell = histograms[y * cells // strength.shape[0], x * cells // strength.shape[1]]
            add_vote(cell, strength[y, x], direction[y, x])
    roots: Floats = np.sqrt(histograms / histograms.sum()).astype(np.float32).ravel()
    return roots


def describe_face(patch: Picture) -> Floats:
    return np.concatenate([_hog(patch.luma, _LUMA_CELLS), _RED_WEIGHT * _hog(patch.chroma[1], _RED_CELLS)])


def validate_face(svm: Model, picture: Picture, sign: SignRegion) -> SignRegion:
    if sign.face not in VALIDATED_FACES:
        return sign
    margins = svm(describe_face(face_patch(picture, sign.box))[None])[0][0]
    margin = margins[VALIDATED_FACES.index(sign.face)]
    if margin < _LEAST_MARGINS[sign.face]:
        return replace(sign, face_confidence=min(sign.face_confidence, _OVERRULED_CONFIDENCE))
    if margin > _AGREEING_MARGIN:
        return replace(sign, face_confidence=1 - _DOUBT_LEFT * (1 - sign.face_confidence))
    return sign
