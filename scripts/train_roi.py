"""Train `roi.onnx`, which finds words and signs on a reduced frame."""

from __future__ import annotations

from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from edge_app.picture import Picture
from scripts.training import loop, roi_targets
from scripts.training.nets import RoiNet
from scripts.training.roi_scenes import SceneMaker
from scripts.training.unlabelled import unlabelled_text

BATCH = 16


def main() -> None:
    arguments = loop.parse_arguments(__doc__, "roi", steps=60_000)
    make_scene = SceneMaker(arguments.data, unlabelled_text(arguments.data))

    def render(rng: Random) -> tuple[np.ndarray, ...]:
        scene = make_scene(rng)
        picture = Picture.from_bgr(scene.bgr)
        return picture.luma[None], picture.chroma, roi_targets.word_targets(scene), roi_targets.sign_targets(scene)

    pool = loop.Pool(render, size=6000, uses=3)

    def batch_loss(net: nn.Module, rng: Random) -> dict[str, Tensor]:
        luma, chroma, *truth = loop.stack([pool.draw(rng) for _ in range(BATCH)])
        return roi_targets.losses(*loop.forward_bf16(net, luma, chroma), *truth)

    net = loop.fit(RoiNet(), batch_loss, arguments)
    inputs = {
        "luma": torch.zeros(1, 1, 64, 64, dtype=torch.uint8),
        "chroma": torch.zeros(1, 2, 32, 32, dtype=torch.uint8),
    }
    loop.export(net, inputs, ["words", "signs"], {0: "batch", 2: "height", 3: "width"}, arguments.out)


if __name__ == "__main__":
    main()
