"""What the ROI net should output for a scene, and the loss against it."""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge_app.geometry import Box, centre
from edge_app.vision.maps import END_REACH, SIGN_STRIDE, WORD_STRIDE
from scripts.rendering.sprite import bounds
from scripts.training.roi_scenes import SIDE, Scene

WORD_HEIGHTS_PX, SIGN_SIZES_PX = (5.0, 100.0), (10.0, 190.0)
"""Outside these the net is neither rewarded nor punished; another pyramid level sees the rest."""


def _cells(box: Box, stride: int) -> tuple[slice, slice]:
    x, y, w, h = (value / stride for value in box)
    return np.s_[max(int(y), 0) : max(math.ceil(y + h), 0), max(int(x), 0) : max(math.ceil(x + w), 0)]


def _blank(stride: int, weight: float, unsure: list[Box]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Five target channels, the weight of the first and the weight of the rest; then cell centres."""
    maps = np.zeros((7, SIDE // stride, SIDE // stride), np.float32)
    maps[5] = weight
    for box in unsure:
        maps[5][_cells(box, stride)] = 0
    steps = (np.arange(SIDE // stride, dtype=np.float32) + 0.5) * stride
    return maps, steps[None, :], steps[:, None]


def word_targets(scene: Scene) -> np.ndarray:
    maps, xs, ys = _blank(WORD_STRIDE, scene.empty_weights[0], scene.unsure_words)
    for quad in scene.words:
        box = bounds(quad)
        (left, left_y), (right, right_y) = (quad[0] + quad[3]) / 2, (quad[1] + quad[2]) / 2
        height = float(quad[3, 1] - quad[0, 1] + quad[2, 1] - quad[1, 1]) / 2
        rows, columns = _cells(box, WORD_STRIDE)
        window, x, y = maps[:, rows, columns], xs[:, columns], ys[rows]
        if not window.size:
            continue
        if not WORD_HEIGHTS_PX[0] <= height <= WORD_HEIGHTS_PX[1] or right - left < 1:
            window[5] = 0
            continue
        down = left_y + (x - left) * (right_y - left_y) / (right - left) - y
        reach = max((right - left) / 2 - min(0.22 * height, 0.28 * (right - left)), WORD_STRIDE / 2)
        core = (np.abs(down) <= max(0.22 * height, WORD_STRIDE / 2)) & (np.abs(x - (left + right) / 2) <= reach)
        weight = min(max(16 / height, 0.35), 1.6)  # a large word has many cells, but is one word
        window[5] = max(weight, 1.0) if scene.empty_weights[0] == 1 else 1.0
        near = core | ((np.abs(down) <= 0.4 * height) & (x >= left) & (x <= right) & (window[0] == 0))
        ends = np.minimum((x - left) / height, END_REACH), np.minimum((right - x) / height, END_REACH)
        for channel, value in enumerate((math.log(height / WORD_STRIDE), down / height, *ends), start=1):
            np.copyto(window[channel], value, where=near)
        window[6][near] = weight * 0.3
        window[0][core], window[5][core], window[6][core] = 1, weight, weight
    return maps


def sign_targets(scene: Scene) -> np.ndarray:
    maps, xs, ys = _blank(SIGN_STRIDE, scene.empty_weights[1], scene.unsure_signs)
    for box in scene.signs:
        (x, y), (width, height) = centre(box), box[2:]
        if not (SIGN_SIZES_PX[0] <= max(width, height) <= SIGN_SIZES_PX[1] and 0 <= x < SIDE and 0 <= y < SIDE):
            maps[5][_cells(box, SIGN_STRIDE)] = 0
            continue
        heat = np.exp(-(((xs - x) / max(width / 6, 4)) ** 2 + ((ys - y) / max(height / 6, 4)) ** 2) / 2)
        heat /= heat.max()
        near = (heat > 0.35) & (heat > maps[0])
        sizes = math.log(width / SIGN_STRIDE), math.log(height / SIGN_STRIDE)
        for channel, value in enumerate(((x - xs) / SIGN_STRIDE, (y - ys) / SIGN_STRIDE, *sizes), start=1):
            np.copyto(maps[channel], value, where=near)
        maps[6][near] = heat[near] / heat[near].sum()
        maps[5][heat > 0.1] = 1
        np.maximum(maps[0], heat, out=maps[0])
    return maps


def losses(words: Tensor, signs: Tensor, word_truth: Tensor, sign_truth: Tensor) -> dict[str, Tensor]:
    core, weight = word_truth[:, 0], word_truth[:, 5]
    belief = words[:, 0].sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(words[:, 0], core, reduction="none")
    mass = (core * weight).sum() + 50
    dice = 1 - (2 * (belief * core * weight).sum() + 1) / (((belief + core) * weight).sum() + 1)
    word_error = (words[:, 1:] - word_truth[:, 1:5]).abs().sum(1)

    heat, belief_in_sign = sign_truth[:, 0], signs[:, 0].sigmoid()
    peak = heat == 1
    focal = torch.where(
        peak,
        -functional.logsigmoid(signs[:, 0]) * (1 - belief_in_sign) ** 2,
        -functional.logsigmoid(-signs[:, 0]) * belief_in_sign**2 * (1 - heat) ** 4,
    )
    size = sign_truth[:, 3:5].exp().clamp(min=1)
    sign_error = (
        (signs[:, 1:3] - sign_truth[:, 1:3]).abs() * 2 / size + (signs[:, 3:] - sign_truth[:, 3:5]).abs()
    ).sum(1)
    return {
        "core": (entropy * weight * (0.25 + (belief.detach() - core).abs())).sum() / mass + dice,
        "word_box": 1.5 * (word_error * word_truth[:, 6]).sum() / (word_truth[:, 6].sum() + 50),
        "sign": 0.6 * (focal * sign_truth[:, 5]).sum() / (peak.sum() + 4),
        "sign_box": 0.6 * (sign_error * sign_truth[:, 6]).sum() / (peak.sum() + 4),
    }
