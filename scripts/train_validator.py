"""Train `validator.onnx` on the true and false candidates of the ROI net and SWT."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold

from edge_app.assets import MODELS
from edge_app.geometry import Box, grow, iou, shared_area
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.vision import thog
from edge_app.vision.regions import RegionFinder, WorkLimits
from edge_app.vision.segmentation import segment, whole_picture_words
from scripts.rendering.sprite import bounds
from scripts.training import chi2_svm
from scripts.training.cards import restamp
from scripts.training.datasets import photos
from scripts.training.roi_scenes import SceneMaker

LIMITS = WorkLimits(input_pixels=960 * 544, regions=200, closer_pixels=0)
RENDERED_SCENES = 2500
WHOLE_PICTURE_SAMPLES = 12
Labelled = tuple[np.ndarray, list[Box], list[Box]]
"""A picture, its words, and the places where nothing is certain."""


def photographed(data: Path, split: str) -> Iterator[Labelled]:
    for name in ("icdar2003", "icdar2015", "gtsdb", "us_limits"):
        for photo in photos(data / name, split):
            unsure = [word["box"] for word in photo.words if word.get("ignore")]
            unsure += [grow(sign["box"], 0, sign["box"][3]) for sign in photo.signs]
            yield photo.bgr, [word["box"] for word in photo.words if not word.get("ignore")], unsure


def rendered(data: Path, rng: Random) -> Iterator[Labelled]:
    make_scene = SceneMaker(data, {})
    for scene in (make_scene(rng) for _ in range(RENDERED_SCENES)):
        if scene.empty_weights[0] == 1:
            yield scene.bgr, [bounds(quad) for quad in scene.words], scene.unsure_words


def candidates(pictures: Iterator[Labelled], rng: Random) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Descriptors, whether each is text, and which picture it is from."""
    finder = RegionFinder(Model(MODELS / "roi.onnx"), Model(MODELS / "sign_face.onnx"))
    descriptors, is_text, groups = [], [], []
    for group, (bgr, words, unsure) in enumerate(pictures):
        picture = Picture.from_bgr(bgr)
        boxes = [part.box for word in finder.survey(picture, LIMITS).words for part in segment(picture, word)]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=MODELS / "validator.onnx")
    arguments = parser.parse_args()
    rng = Random(arguments.seed)
    pictures = (
        item for source in (photographed(arguments.data, "train"), rendered(arguments.data, rng)) for item in source
    )
    descriptors, is_text, groups = candidates(pictures, rng)
    grid = {"gamma": [3.0, 6.0, 12.0], "penalty": [3.0]}
    search = GridSearchCV(chi2_svm.Chi2Svm(seed=arguments.seed), grid, scoring="roc_auc", cv=GroupKFold(3))
    svm = search.fit(descriptors, is_text, groups=groups).best_estimator_
    arguments.out.write_bytes(chi2_svm.export(svm).SerializeToString())
    restamp(arguments.out)
    print(f"{is_text.sum()} true and {(~is_text).sum()} false candidates; gamma {svm.gamma}")
    descriptors, is_text, _ = candidates(photographed(arguments.data, "check"), rng)
    scores = svm.decision_function(descriptors)
    print(f"check: area under ROC {roc_auc_score(is_text, scores):.3f}")
    print(f"check: keeps {(scores[is_text] > 0).mean():.3f} of text, {(scores[~is_text] > 0).mean():.3f} of the rest")


if __name__ == "__main__":
    main()
