"""Train `roi.onnx`, which finds words and signs on a reduced frame."""

from __future__ import annotations

from random import Random

import numpy as np
from torch import Tensor, nn

from edge_app.picture import Picture
from scripts.training import loop, roi_targets
from scripts.training.job import Job, run
from scripts.training.nets import RoiNet
from scripts.training.pool import Pool
from scripts.training.roi_scenes import SceneMaker
from scripts.training.unlabelled import unlabelled_text

BATCH = 16


def train(job: Job) -> None:
    make_scene = SceneMaker(job.corpus, unlabelled_text(job))

    def render(rng: Random) -> tuple[np.ndarray, ...]:
        scene = make_scene(rng)
        picture = Picture.from_bgr(scene.bgr)
        return picture.luma[None], picture.chroma, roi_targets.word_targets(scene), roi_targets.sign_targets(scene)

    pool = Pool(render, size=6000, uses=3)

    def batch_loss(net: nn.Module, rng: Random) -> dict[str, Tensor]:
        luma, chroma, *truth = loop.stack([pool.draw(rng) for _ in range(BATCH)])
        return roi_targets.losses(*loop.forward(net, luma, chroma), *truth)

    net = loop.fit(RoiNet, batch_loss, job)
    free_axes = {0: "batch", 2: "height", 3: "width"}
    loop.export(net, loop.plane_feeds(pool, 64), ["words", "signs"], free_axes, job.candidate, job.start_from)


if __name__ == "__main__":
    run(__doc__, "roi", train, steps=72_000)
