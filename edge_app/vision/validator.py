"""Text or not: a chi² SVM on T-HOG, weighed with what the earlier stages saw."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from edge_app.geometry import Box, covered
from edge_app.inference import Model
from edge_app.picture import Picture, Plane
from edge_app.vision import thog
from edge_app.vision.findings import Findings, Strokes, WordRegion

UNSEGMENTED = Strokes(0, 0.0, False, (128.0, 128.0, 128.0))
"""No search for letters was made. None, in contrast, says that one was made and failed."""
EVEN_BELIEF = 0.76
"""A detector's belief in a word that is as likely false as true."""
_WORTH_READING = -1.1
_BATCH = 8
"""The SVM compares each word with each support vector, and more than this would not fit the cache."""


def textness(svm: Model, luma: Plane, boxes: Sequence[Box]) -> list[float]:
    """The SVM's decision values: above zero is text."""
    descriptors = thog.describe(np.ascontiguousarray(luma), np.array(boxes, np.float64).reshape(-1, 4))
    batches = (descriptors[start : start + _BATCH] for start in range(0, len(boxes), _BATCH))
    return [score for batch in batches for score in svm(batch)[0].ravel().tolist()]


def evidence(word: WordRegion) -> float:
    """The detector's belief, the SVM and the strokes together: above zero, a word stands without being read.

    What was not measured counts for nothing.
    """
    strokes = 0.0 if word.strokes == UNSEGMENTED else 0.3 if word.strokes else -0.2
    return 7 * (word.belief - EVEN_BELIEF) + 0.4 * min(max(word.textness, -2), 1.5) + strokes


def validate(svm: Model, picture: Picture, findings: Findings) -> Findings:
    """Scores every word, and drops those too unlikely to read unless they are on a sign."""
    scores = textness(svm, picture.luma, [word.box for word in findings.words])
    words = [replace(word, textness=score) for word, score in zip(findings.words, scores, strict=True)]
    on_a_sign = [any(covered(word.box, sign.box) > 0.7 for sign in findings.signs) for word in words]
    return replace(
        findings, words=[w for w, safe in zip(words, on_a_sign, strict=True) if safe or evidence(w) > _WORTH_READING]
    )
