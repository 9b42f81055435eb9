"""Train `reader.onnx`, the CTC recogniser."""

from __future__ import annotations

from collections import defaultdict
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_app.reading.alphabet import ALPHABET
from scripts.training import loop
from scripts.training.job import Job, run
from scripts.training.nets import ReaderNet
from scripts.training.pool import Pool
from scripts.training.word_crops import Crop, CropMaker

BATCH_COLUMNS = 7168
CODES = {character: code for code, character in enumerate(ALPHABET, start=1)}


def loose_codes() -> Tensor:
    """Sums probabilities into what a loose label names: either case as the capital, punctuation as blank."""
    folding = torch.zeros(len(ALPHABET) + 1, len(ALPHABET) + 1)
    folding[0, 0] = 1
    for character, code in CODES.items():
        folding[code, CODES.get(character.upper(), code) if character.isalpha() or character.isdigit() else 0] = 1
    return folding


def codes(crop: Crop) -> list[int]:
    return [CODES[c] for c in (crop.text if crop.exact else filter(str.isalnum, crop.text.upper())) if c in CODES]


def train(job: Job) -> None:
    pool, folding = Pool(CropMaker(job.corpus), size=60_000, uses=2), loose_codes()
    by_width: dict[int, list[Crop]] = defaultdict(list)

    def next_batch(rng: Random) -> list[Crop]:
        while True:
            crop = pool.draw(rng)
            width = crop.luma.shape[1]
            by_width[width].append(crop)
            if len(by_width[width]) * (width + 24) >= BATCH_COLUMNS:
                return by_width.pop(width)

    def batch_loss(net: nn.Module, rng: Random) -> dict[str, Tensor]:
        batch = next_batch(rng)
        (logits,) = loop.forward(net, torch.from_numpy(np.stack([crop.luma[None] for crop in batch])))
        exact, beliefs = torch.tensor([crop.exact for crop in batch]), logits.log_softmax(2)
        beliefs = beliefs.index_put((~exact,), (beliefs[~exact].exp() @ folding + 1e-12).log())
        targets = [codes(crop) for crop in batch]
        loss = functional.ctc_loss(
            beliefs.transpose(0, 1), torch.tensor([code for target in targets for code in target], dtype=torch.long),
            [beliefs.shape[1]] * len(batch), [len(target) for target in targets], reduction="sum", zero_infinity=True,
        )  # fmt: skip
        return {"ctc": loss / 300}

    net = loop.fit(ReaderNet, batch_loss, job)
    rng = Random(job.seed)
    strips = [np.hstack([pool.draw(rng).luma for _ in range(3)])[None, None, :, :96].copy() for _ in range(400)]
    loop.export(net, [{"luma": strip} for strip in strips], ["logits"], {0: "batch", 3: "width"}, job.candidate)


if __name__ == "__main__":
    run(__doc__, "reader", train, steps=88_000)
