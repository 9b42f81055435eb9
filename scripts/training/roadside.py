"""A rendered sign in a piece of real scenery, as a vehicle's camera sees it."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np

from edge_app.geometry import Box, around, centre
from scripts.rendering import damage, paints
from scripts.rendering.sprite import Sprite, bounds, paste, placement, project
from scripts.training.datasets import Corpus

Light = tuple[float, ...]
_COLOUR_CASTS = ((1.2, 0.95, 0.7), (1.1, 1.05, 0.8), (0.75, 0.95, 1.15), (0.5, 0.9, 1.2))
"""Dusk, shade, a tinted windscreen and sodium lamps, as gains on blue, green and red."""


def any_light(rng: Random) -> Light:
    gain = float(np.exp(rng.uniform(np.log(0.2), np.log(1.2))))
    return tuple(gain * rng.uniform(0.9, 1.1) for _ in range(3))


def any_view(
    rng: Random, sprite: Sprite, face_at: tuple[float, float], face_px: float, most_roll_deg: float
) -> np.ndarray:
    """The affine map that puts a sprite's face, `face_px` wide when seen head-on, at a place."""
    roll = rng.gauss(0, 3) if rng.random() < 0.78 else rng.uniform(-most_roll_deg, most_roll_deg)
    squeeze = rng.uniform(0.42, 1) if rng.random() < 0.38 else rng.uniform(0.95, 1.15)
    outline, shear = sprite.face_outline, (rng.gauss(0, 0.03), rng.gauss(0, 0.06))
    matrix = placement(sprite, face_at, face_px * sprite.width / bounds(outline)[2], roll, squeeze, shear)
    matrix[:, 2] += np.subtract(face_at, centre(bounds(project(outline, matrix))))
    return matrix


def put_up_post(rng: Random, bgr: np.ndarray, sprite: Sprite, matrix: np.ndarray, light: Light) -> None:
    """Down from the face, or both ways for a lamp post."""
    x, y, width, _ = bounds(sprite.face_outline)
    top = y + width / 2 - (rng.random() < 0.3) * 10 * width
    ends = project(np.array([(x + width / 2, top), (x + width / 2, y + 14 * width)]), matrix)
    colour = np.multiply(paints.paint(rng, "grey", "grey", "silver", "black", "white"), light)
    thickness = max(round(width * abs(matrix[0, 0]) * rng.uniform(0.06, 0.2)), 1)
    cv2.line(bgr, *map(tuple, ends.round().astype(int).tolist()), colour.tolist(), thickness, cv2.LINE_AA)


def under_trees(rng: Random, corpus: Corpus, bgr: np.ndarray, sign_px: float) -> np.ndarray:
    """Dappled light, dirt and reflections take their pattern from real scenery."""
    if rng.random() < 0.18:
        pattern = corpus.empty_patch(rng, *bgr.shape[1::-1]).mean(2, dtype=np.float32, keepdims=True)
        pattern = (pattern - pattern.mean()) / (pattern.std() + 6) * rng.uniform(0.1, 0.35)
        bgr = cv2.convertScaleAbs(bgr * np.clip(0.9 + pattern, 0.35, 1.4))
    return damage.twigs(rng, bgr, sign_px) if rng.random() < 0.17 else bgr


def photograph(
    rng: Random, corpus: Corpus, bgr: np.ndarray, sprite: Sprite, matrix: np.ndarray, light: Light, face_px: float
) -> np.ndarray:
    """Pastes the sprite, and then does to the picture what light, weather and a camera do."""
    paste(bgr, sprite, matrix, light, rng.random() ** 2 * 80 * light[1])
    if rng.random() < 0.25:  # paint bleeds either way under headlamps and backlight
        spread = (cv2.dilate if rng.random() < 0.6 else cv2.erode)(bgr, np.ones((2, 2), np.uint8))
        bgr = cv2.addWeighted(bgr, 0.4, spread, 0.6, 0)
    bgr = under_trees(rng, corpus, bgr, face_px)
    if rng.random() < 0.15:
        bgr = cv2.transform(bgr, np.diag(rng.choice(_COLOUR_CASTS)))
    if rng.random() < 0.08:  # glare burns the paper out and leaves the ink pale
        bgr = cv2.convertScaleAbs(bgr, alpha=rng.uniform(1, 1.8), beta=rng.uniform(20, 110))
    return damage.degrade(rng, bgr, face_px / 27)


def as_detected(rng: Random, box: Box) -> Box:
    """Off by about as much as the ROI net's boxes are."""
    x, y = (middle + rng.gauss(0, 0.035) * side for middle, side in zip(centre(box), box[2:], strict=True))
    size = rng.gauss(1, 0.05 if rng.random() < 0.75 else 0.11)
    return around(x, y, *(side * size * rng.gauss(1, 0.04) for side in box[2:]))
