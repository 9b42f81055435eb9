"""Train `stroke_filter.onnx` on blocks inside and outside labelled words."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import ModelProto
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold

from edge_app.errors import SignTrackError
from edge_app.geometry import grow
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.vision.classical.blocks import SCALES, is_busy, scaled_maps
from edge_app.vision.classical.detector import MOST_PIXELS
from edge_app.vision.classical.scales import within
from edge_app.vision.classical.stroke_filter import BLOCK_PX, STEP_PX, block_features
from scripts.training.datasets import Photo
from scripts.training.job import Job, run
from scripts.training.reduced_svm import ReducedSvm, to_model

SETS = ("icdar2003", "gtsdb")
SUPPORT_SIZE, FOLDS = 192, 3
TEXT_BLOCKS, OTHER_BLOCKS = 40, 25
"""The most that are taken from one scale of one photo."""
WORD_HEIGHTS_PX = (10, 64)
"""At the scale in hand. A block of a taller word shows only an edge."""


def _blocks_at(photo: Photo, features: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The blocks that are surely text, and those that surely are not."""
    y, x = (np.indices(features.shape[:2]) * STEP_PX + BLOCK_PX / 2) / scale
    text, near = np.zeros((2, *x.shape), bool)

    def centred_in(box: Sequence[float], margin_px: float) -> np.ndarray:
        left, top, width, height = grow(box, margin_px / scale, margin_px / scale)
        return (left <= x) & (x <= left + width) & (top <= y) & (y <= top + height)

    for word in photo.words:
        near |= centred_in(word["box"], STEP_PX / 2)
        if not word.get("ignore") and WORD_HEIGHTS_PX[0] <= word["box"][3] * scale <= WORD_HEIGHTS_PX[1]:
            text |= centred_in(word["box"], -2)
    for sign in photo.signs:
        near |= centred_in(sign["box"], sign["box"][3] * scale)
    busy = is_busy(features)
    return features[text & busy], features[~near & busy]


def samples(labelled: Sequence[Photo], seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, whether each block is text, and which photo it is from."""
    rng, parts = np.random.default_rng(seed), []
    for group, photo in enumerate(labelled):
        picture = within(Picture.from_bgr(photo.bgr), MOST_PIXELS)
        for scale, maps in zip(SCALES, scaled_maps(picture), strict=True):
            text, other = _blocks_at(photo, block_features(maps), scale * picture.size[0] / photo.bgr.shape[1])
            for is_text, blocks, most in ((True, text, TEXT_BLOCKS), (False, other, OTHER_BLOCKS)):
                taken = rng.choice(blocks, min(most, len(blocks)), replace=False)
                parts.append((taken, np.full(len(taken), is_text), np.full(len(taken), group)))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def fit(labelled: Sequence[Photo], seed: int = 0) -> ModelProto:
    """Every word in these photos must be labelled: what is not counts as scenery."""
    features, is_text, groups = samples(labelled, seed) if labelled else np.zeros((3, 0), bool)
    if min(is_text.sum(), (~is_text).sum()) < 2 * SUPPORT_SIZE or len(set(groups[is_text])) < FOLDS:
        raise SignTrackError(f"{len(labelled)} photos hold too few words, or too little else, for the stroke filter")
    svm = ReducedSvm(support_size=SUPPORT_SIZE, seed=seed)
    search = GridSearchCV(svm, {"gamma": [0.02, 0.05, 0.1]}, scoring="roc_auc", cv=GroupKFold(FOLDS))
    svm = search.fit(features, is_text, groups=groups).best_estimator_
    print(f"{is_text.sum()} text and {(~is_text).sum()} other blocks; gamma {svm.gamma}")
    return to_model(svm, "stroke_filter", "features")


def area_under_roc(model: Path, labelled: Sequence[Photo]) -> float:
    features, is_text, _ = samples(labelled)
    return float(roc_auc_score(is_text, Model(model)(features)[0].ravel()))


def train(job: Job) -> None:
    def split(name: str) -> list[Photo]:
        return [p for p in job.corpus.photos(SETS, name) if "text" not in p.label and p.label.get("complete", True)]

    job.candidate.write_bytes(fit(split("train"), job.seed).SerializeToString())
    if any(photo.words for photo in split("check")):
        print(f"check: area under ROC {area_under_roc(job.candidate, split('check')):.3f}")


if __name__ == "__main__":
    run(__doc__, "stroke_filter", train)
