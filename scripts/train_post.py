"""Train `post.onnx`, which finds the print and the pictograms that stand with a limit. Its signs are all rendered."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from edge_app.geometry import Box, covered
from edge_app.picture import Picture
from edge_app.vision.faces import Mark
from edge_app.vision.post import INPUT_SIZE, STRIDE, post_window
from scripts.rendering import limits, not_signs, posts, signs
from scripts.rendering.sprite import SUBPIXEL_BITS, Sprite, bounds, corners, paste, placement, project
from scripts.training import loop, roadside
from scripts.training.datasets import Corpus
from scripts.training.job import Job, run
from scripts.training.nets import PostNet
from scripts.training.pool import Pool
from scripts.training.roi_scenes import log_uniform

BATCH = 32
PLAIN_LEGEND = {"SPEED", "LIMIT", "MAXIMUM", "BEGINS"}
UNITS = {"km/h", "km", "MPH"}
MOST_ROLL_DEG = 16


def marks_of(sprite: Sprite) -> list[tuple[Mark, np.ndarray]]:
    """All but the number and the legend that every such limit has."""
    face, marks = bounds(sprite.face_outline), []
    for word, quad in sprite.words:
        is_on_the_face = covered(bounds(quad), face) > 0.8
        if is_on_the_face and word in UNITS:
            marks.append((Mark.UNIT, quad))
        elif not (is_on_the_face and (word in PLAIN_LEGEND or word.isdigit())):
            marks.append((Mark.PRINT, quad))
    return marks + sprite.marks


def target(sprite: Sprite, matrix: np.ndarray, window: Box) -> np.ndarray:
    """The mark in each cell."""
    cells = np.zeros((INPUT_SIZE[1] // STRIDE, INPUT_SIZE[0] // STRIDE), np.uint8)
    for kind, quad in marks_of(sprite):
        points = (project(quad, matrix) - window[:2]) / window[2:] * cells.shape[::-1] - 0.5
        cv2.fillPoly(cells, [np.round(points * 2**SUBPIXEL_BITS).astype(np.int32)], int(kind), shift=SUBPIXEL_BITS)
    return cells


class PostMaker:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._posts = corpus, Pool(self._post, 3000, 3)
        self._behind = Pool(
            lambda rng: rng.choice((not_signs.clutter, not_signs.text_block, signs.any_sign))(rng), 600, 6
        )

    @staticmethod
    def _post(rng: Random) -> Sprite:
        return limits.limit_ahead(rng) if rng.random() < 0.01 else posts.any_post(rng)

    def __call__(self, rng: Random) -> tuple[np.ndarray, ...]:
        sprite, face_px, light = self._posts.draw(rng), log_uniform(rng, 18, 44), roadside.any_light(rng)
        _, _, width, height = bounds(sprite.face_outline)
        size = round(4.6 * face_px), round(5 * face_px * height / width)
        bgr, middle = self._corpus.empty_patch(rng, *size), (size[0] / 2, size[1] * 0.4)
        if rng.random() < 0.5:  # at dusk the scenery is as dark as the sign
            bgr = cv2.convertScaleAbs(bgr, alpha=min(light[1] * rng.uniform(0.5, 2), 1.2))
        if rng.random() < 0.3:
            self._put_behind(rng, bgr, face_px, light)
        matrix = roadside.any_view(rng, sprite, middle, face_px, MOST_ROLL_DEG)
        if rng.random() < 0.9:
            roadside.put_up_post(rng, bgr, sprite, matrix, light)
        bgr = roadside.photograph(rng, self._corpus, bgr, sprite, matrix, light, face_px)
        face = sprite.outline(matrix)
        if (
            sprite.width < 1.35 * width
            and sprite.height < 1.8 * height
            and sprite.pixels[8, 8, 3]
            and rng.random() < 0.25
        ):
            face = bounds(project(corners(0, 0, sprite.width, sprite.height), matrix))  # boxed with its board
        window = post_window(roadside.as_detected(rng, face))
        patch = Picture.from_bgr(bgr).patch(window, INPUT_SIZE)
        return patch.luma[None], patch.chroma, target(sprite, matrix, window)

    def _put_behind(self, rng: Random, bgr: np.ndarray, face_px: float, light: roadside.Light) -> None:
        """Shop lettering, windows and other posts' signs are out of line with the sign, and say nothing of it."""
        behind = self._behind.draw(rng)
        x = bgr.shape[1] / 2 + rng.choice((1, -1)) * face_px * rng.uniform(1.1, 2.4)
        width = face_px * (rng.uniform(0.5, 1.2) if behind.face else rng.uniform(1.2, 5))
        paste(bgr, behind, placement(behind, (x, rng.uniform(0, len(bgr))), width, rng.gauss(0, 5)), light)


def train(job: Job) -> None:
    pool = Pool(PostMaker(job.corpus), size=20_000, uses=3)

    def batch_loss(net: nn.Module, rng: Random) -> dict[str, Tensor]:
        luma, chroma, truth = loop.stack([pool.draw(rng) for _ in range(BATCH)])
        (logits,) = loop.forward_bf16(net, luma, chroma)
        marked = logits[:, 1:].logsumexp(1) - logits[:, 0]
        surest = marked.flatten(1).topk(3).values.mean(1)
        return {
            "cells": 20 * functional.cross_entropy(logits, truth.long()),
            # What matters most is whether there is anything at all.
            "any": 0.5 * functional.binary_cross_entropy_with_logits(surest, truth.flatten(1).any(1).float()),
        }

    net = loop.fit(PostNet, batch_loss, job)
    loop.export(net, loop.plane_feeds(pool, 200), ["marks"], {0: "batch"}, job.candidate)


if __name__ == "__main__":
    run(__doc__, "post", train, steps=24_000)
