"""Train `sign_face.onnx`. Where there is a `roi.onnx`, its false finds are among the hard negatives."""

from __future__ import annotations

from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_app.vision.faces import NO_DIGIT, Face
from scripts.training import loop
from scripts.training.face_examples import FaceMaker
from scripts.training.job import Job, run
from scripts.training.nets import SignFaceNet
from scripts.training.pool import Pool

BATCH = 128
UNKNOWN = -100
"""The target that `cross_entropy` skips."""


def train(job: Job) -> None:
    make_example = FaceMaker(job)

    def render(rng: Random) -> tuple[np.ndarray, ...]:
        example = make_example(rng)
        patch, value = example.patch(rng), example.value
        digits = [UNKNOWN] * 3 if value is None else [NO_DIGIT if c == " " else int(c) for c in f"{value:3d}"]
        is_right = np.zeros(len(Face), bool)
        is_right[list(example.faces)] = True
        return patch.luma[None], patch.chroma, is_right, np.array(digits)

    pool = Pool(render, size=60_000, uses=3)

    def batch_loss(net: nn.Module, rng: Random) -> dict[str, Tensor]:
        luma, chroma, is_right, true_digits = loop.stack([pool.draw(rng) for _ in range(BATCH)])
        faces, digits = loop.forward(net, luma, chroma)
        return {
            "face": -faces.log_softmax(1).masked_fill(~is_right, -torch.inf).logsumexp(1).mean(),
            "digits": 2 * functional.cross_entropy(digits.flatten(0, 1), true_digits.flatten()),
        }

    net = loop.fit(SignFaceNet, batch_loss, job)
    loop.export(net, loop.plane_feeds(pool, 600), ["face", "digits"], {0: "batch"}, job.candidate)


if __name__ == "__main__":
    run(__doc__, "sign_face", train, steps=40_000)
