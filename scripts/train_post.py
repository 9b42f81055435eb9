"""Train `post.onnx`, which finds the print and the pictograms that stand with a limit."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from edge_app.geometry import Box, covered
from edge_app.picture import Picture
from edge_app.vision.faces import POST_FACES, Face, Mark
from edge_app.vision.post import INPUT_SIZE, STRIDE, post_window
from scripts.rendering import damage, limits, not_signs, plates, posts, signs
from scripts.rendering.sprite import SUBPIXEL_BITS, Sprite, bounds, paste, placement, project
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
PICTOGRAM_SHARE = 0.25
REAL_SHARE, SMALLEST_REAL_PX = 0.15, 20
Staged = tuple[np.ndarray, Box, Sprite, np.ndarray]
"""A picture, the face in it, and the sprite that carries its marks with its affine map."""


def marks_of(sprite: Sprite) -> list[tuple[Mark, np.ndarray]]:
    """All but the number and the legend that every such limit has."""
    has_a_face = sprite.face in (*POST_FACES, Face.LIMIT_AHEAD)
    face, marks = bounds(sprite.face_outline) if has_a_face else (0, 0, 0, 0), []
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

        self._plates = Pool(plates.any_plate, 600, 4)
        self._plain_limits = [
            (photo.bgr, sign["box"])
            for photo in corpus.photos(["gtsdb"])
            for sign in photo.signs
            if sign["kind"] == "speed_limit" and sign.get("conditions") == [] and sign["box"][2] >= SMALLEST_REAL_PX
        ]

    @staticmethod
    def _post(rng: Random) -> Sprite:
        draw = rng.random()
        if draw < PICTOGRAM_SHARE:
            plate = plates.pictogram_plate(rng, plates.any_pictogram(rng))
            return posts.stacked(rng, [], limits.round_limit(rng), [plate])
        return limits.limit_ahead(rng) if draw > 0.99 else posts.any_post(rng)

    def __call__(self, rng: Random) -> tuple[np.ndarray, ...]:
        is_real = self._plain_limits and rng.random() < REAL_SHARE
        bgr, face, sprite, matrix = (self._real if is_real else self._rendered)(rng)
        window = post_window(roadside.as_detected(rng, face))
        patch = Picture.from_bgr(bgr).patch(window, INPUT_SIZE)
        return patch.luma[None], patch.chroma, target(sprite, matrix, window)

    def _real(self, rng: Random) -> Staged:
        """A photographed limit with no condition. Half get a rendered plate, or being real would mean being plain."""
        photo, (x, y, width, height) = rng.choice(self._plain_limits)
        left, top = max(round(x - 2 * width), 0), max(round(y - 2 * height), 0)
        bgr, face = (
            photo[top : round(y + 4 * height), left : round(x + 3 * width)].copy(),
            (x - left, y - top, width, height),
        )
        plate, matrix = Sprite.blank(2, 2, Face.NOT_A_SIGN), np.eye(2, 3)
        if rng.random() < 0.5:
            plate, plate_px = self._plates.draw(rng), width * rng.uniform(0.7, 1.1)
            middle = (
                face[0] + width / 2,
                face[1] + height * rng.uniform(1, 1.12) + plate_px * plate.height / plate.width / 2,
            )
            matrix = placement(plate, middle, plate_px, rng.gauss(0, 2))
            paper = photo[
                round(y + height / 4) : round(y + height * 3 / 4), round(x + width / 4) : round(x + width * 3 / 4)
            ]
            paste(bgr, plate, matrix, tuple(np.percentile(paper, 85, (0, 1)) / 238 * rng.uniform(0.6, 1.1)))
        bgr = cv2.GaussianBlur(bgr, (0, 0), rng.uniform(0.4, max(width / 40, 0.6)))
        return damage.degrade(rng, bgr, width / 40) if rng.random() < 0.6 else bgr, face, plate, matrix

    def _rendered(self, rng: Random) -> Staged:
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
            face = sprite.extent(matrix)  # boxed with its board
        return bgr, face, sprite, matrix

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
        (logits,) = loop.forward(net, luma, chroma)
        marked = logits[:, 1:].logsumexp(1) - logits[:, 0]
        surest = marked.flatten(1).topk(3).values.mean(1)
        is_pictogram = truth > Mark.UNIT
        kinds = functional.cross_entropy(logits[:, 1:], (truth.long() - 1).clamp(min=0), reduction="none")
        return {
            # Pictograms fill few cells, and a lorry differs little from a bus.
            "kind": (kinds * is_pictogram).sum() / (is_pictogram.sum() + 20),
            "cells": 20 * functional.cross_entropy(logits, truth.long()),
            # What matters most is whether there is anything at all.
            "any": 0.5 * functional.binary_cross_entropy_with_logits(surest, truth.flatten(1).any(1).float()),
        }

    net = loop.fit(PostNet, batch_loss, job)
    loop.export(net, loop.plane_feeds(pool, 200), ["marks"], {0: "batch"}, job.candidate, job.start_from)


if __name__ == "__main__":
    run(__doc__, "post", train, steps=24_000)
