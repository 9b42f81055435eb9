"""The exact label of a rendered drive's frame."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from edge_app.evaluation.labels import FrameLabel, SignLabel, WordLabel
from edge_app.geometry import Box, covered, rounded
from edge_app.vision.faces import Face
from scripts.rendering.drive import Prop, Shot
from scripts.rendering.sprite import Sprite, bounds, project

LEAST_WORD_PX, LEGIBLE_DIGITS_PX, MOST_HIDDEN = 10, 16, 0.25
_MEANINGS = {
    Face.ROUND_LIMIT: ("speed_limit", "km/h"),
    Face.SPEED_LIMIT_PANEL: ("speed_limit", "mph"),
    Face.STOP: ("stop", None),
}
_WORDS_A_PROP = 100
_SAMPLES = (np.mgrid[:16, :4].reshape(2, -1).T + 0.5) / (16, 4)


def _hidden_share(box: Box, nearer: Sequence[tuple[Sprite, np.ndarray]]) -> float:
    points, hidden = box[:2] + _SAMPLES * box[2:], np.zeros(len(_SAMPLES), bool)
    for sprite, inverse in nearer:
        x, y = np.floor(project(points, inverse)).astype(int).T
        inside = (x >= 0) & (x < sprite.width) & (y >= 0) & (y < sprite.height)
        hidden[inside] |= sprite.pixels[y[inside], x[inside], 3] > 127
    return float(hidden.mean())


def frame_label(frame: int, shot: Shot, props: Sequence[Prop]) -> FrameLabel:
    """What is too small, cut by the frame's edge or hidden is marked `ignore`."""
    view, words, signs = (0, 0, *shot.bgr.shape[1::-1]), [], []
    layers = [(props[number].sprite, cv2.invertAffineTransform(matrix)) for number, matrix in shot.placed.items()]
    for depth, (number, matrix) in enumerate(shot.placed.items(), 1):
        sprite, own = props[number].sprite, []
        for index, (text, quad) in enumerate(sprite.words):
            box = bounds(project(quad, matrix))
            ignore = box[3] < LEAST_WORD_PX or covered(box, view) < 0.99
            ignore = ignore or _hidden_share(box, layers[depth:]) > MOST_HIDDEN
            own.append(WordLabel(box=rounded(box), text=text, ignore=ignore, track=number * _WORDS_A_PROP + index))
        words += own
        if sprite.face in _MEANINGS:
            (kind, unit), box = _MEANINGS[sprite.face], rounded(sprite.outline(matrix))
            legible = any(word.box[3] >= LEGIBLE_DIGITS_PX and not word.ignore for word in own)
            signs.append(SignLabel(box=box, kind=kind, value=sprite.value, unit=unit, ignore=not legible, track=number))
    return FrameLabel(frame=frame, words=words, signs=signs)
