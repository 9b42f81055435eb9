"""Train `validator.onnx` on the true and false candidates of the ROI net and SWT."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from random import Random

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold

from edge_app.errors import SignTrackError
from edge_app.geometry import Box, grow, iou, shared_area
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.vision import thog
from edge_app.vision.scanning import Scanner, WorkLimits
from edge_app.vision.segmentation import segment, whole_picture_words
from scripts.rendering.sprite import bounds
from scripts.training import chi2_svm
from scripts.training.datasets import ROAD_SETS, Corpus
from scripts.training.job import Job, run
from scripts.training.roi_scenes import SceneMaker

LIMITS = WorkLimits(input_pixels=960 * 544, regions=200, closer_pixels=0)
RENDERED_SCENES = 2000
WHOLE_PICTURE_SAMPLES = 12
FEWEST_CANDIDATES = 200
Labelled = tuple[np.ndarray, list[Box], list[Box]]
"""A picture, its words, and the places where nothing is certain."""


def photographed(corpus: Corpus, split: str) -> Iterator[Labelled]:
    for photo in corpus.photos(("icdar2003", "icdar2015", "gtsdb", "us_limits", "indonesia"), split):
        if "text" not in photo.label and (photo.label.get("complete", True) or not photo.words):
            unsure = [word["box"] for word in photo.words if word.get("ignore")]
            unsure += [grow(sign["box"], 0, sign["box"][3]) for sign in photo.signs]
            yield photo.bgr, [word["box"] for word in photo.words if not word.get("ignore")], unsure


def rendered(corpus: Corpus, rng: Random) -> Iterator[Labelled]:
    make_scene = SceneMaker(corpus, {})
    for scene in (make_scene(rng) for _ in range(RENDERED_SCENES)):
        if scene.empty_weights[0] == 1 or not corpus.names(ROAD_SETS):  # the free sets label no text at all
            yield scene.bgr, [bounds(quad) for quad in scene.words], scene.unsure_words


def candidates(job: Job, pictures: Iterator[Labelled], rng: Random) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Descriptors, whether each is text, and which picture it is from."""
    scanner = Scanner(Model(job.model("roi")))
    descriptors, is_text, groups = [], [], []
    for group, (bgr, words, unsure) in enumerate(pictures):
        picture = Picture.from_bgr(bgr)
        boxes = [part.box for word in scanner.survey(picture, LIMITS).words for part in segment(picture, word)]
        # The net makes few mistakes on pictures it has learnt; SWT alone supplies the trees and fences.
        found = [word.box for word in whole_picture_words(picture)] if bgr.shape[1] > 256 else []
        boxes += rng.sample(found, min(len(found), WHOLE_PICTURE_SAMPLES))
        for box in boxes:
            true = any(iou(box, word) > 0.55 for word in words)
            if true or not any(shared_area(box, other) for other in words + unsure):
                descriptors.append(thog.describe(np.ascontiguousarray(picture.luma), np.array([box], float))[0])
                is_text.append(true)
                groups.append(group)
    return np.array(descriptors), np.array(is_text), np.array(groups)


def train(job: Job) -> None:
    rng = Random(job.seed)
    pictures = itertools.chain(photographed(job.corpus, "train"), rendered(job.corpus, rng))
    descriptors, is_text, groups = candidates(job, pictures, rng)
    if min(is_text.sum(), (~is_text).sum()) < FEWEST_CANDIDATES:
        raise SignTrackError(f"only {is_text.sum()} true and {(~is_text).sum()} false candidates; add pictures")
    grid = {"gamma": [3.0, 6.0, 12.0], "penalty": [3.0]}
    search = GridSearchCV(chi2_svm.Chi2Svm(seed=job.seed), grid, scoring="roc_auc", cv=GroupKFold(3))
    svm = search.fit(descriptors, is_text, groups=groups).best_estimator_
    job.candidate.write_bytes(chi2_svm.export(svm).SerializeToString())
    print(f"{is_text.sum()} true and {(~is_text).sum()} false candidates; gamma {svm.gamma}")
    descriptors, is_text, _ = candidates(job, photographed(job.corpus, "check"), rng)
    if len(set(is_text)) < 2:
        return
    scores = svm.decision_function(descriptors)
    print(f"check: area under ROC {roc_auc_score(is_text, scores):.3f}")
    print(f"check: keeps {(scores[is_text] > 0).mean():.3f} of text, {(scores[~is_text] > 0).mean():.3f} of the rest")


if __name__ == "__main__":
    run(__doc__, "validator", train)
