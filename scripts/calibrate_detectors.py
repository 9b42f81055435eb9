"""Fit the weights that rank the words of whole-frame SWT and thresholding."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from edge_app.geometry import covered, grow, iou
from edge_app.picture import Picture
from edge_app.vision.classical.candidates import Segmenter, find_candidates
from edge_app.vision.classical.threshold import THRESHOLDS
from edge_app.vision.classical.traits import WEIGHTS
from edge_app.vision.classical.whole_swt import SWT
from scripts.training.datasets import Photo, photos

EVERY_NTH_PHOTO = {"icdar2003": 1, "icdar2015": 3, "gtsdb": 6}
"""The second set supplies small blurred words, and the third trees and fences."""
FALSE_IOU, TRUE_IOU = 0.3, 0.85


def examples(photo: Photo, segmenter: Segmenter) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Traits, how true each candidate is from 0 to 1, and a weight that keeps a page of print from ruling."""
    words, _, traits = find_candidates(Picture.from_bgr(photo.bgr), segmenter)
    truth = [word["box"] for word in photo.words if not word.get("ignore")]
    unsure = [word["box"] for word in photo.words if word.get("ignore")]
    unsure += [grow(sign["box"], 0, sign["box"][3]) for sign in photo.signs]
    boxes = words[:, :4].tolist()
    sure = np.array([all(covered(box, place) < 0.3 for place in unsure) for box in boxes], bool)
    overlaps = np.array([max((iou(box, word) for word in truth), default=0.0) for box in boxes])[sure]
    return (
        traits[sure],
        np.interp(overlaps, (FALSE_IOU, TRUE_IOU), (0, 1)),
        np.full(sure.sum(), (len(truth) or 1) ** -0.5),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    data = parser.parse_args().data
    found = [
        examples(photo, segmenter)
        for name, step in EVERY_NTH_PHOTO.items()
        for photo in photos(data / name)[::step]
        for segmenter in (SWT, THRESHOLDS["sliding"])
    ]
    traits, trueness, weights = map(np.concatenate, zip(*found, strict=True))
    # A partly true candidate counts once on each side.
    fitted = LogisticRegression(C=3, fit_intercept=False, solver="newton-cholesky").fit(
        np.vstack([traits, traits]),
        np.repeat([True, False], len(traits)),
        np.concatenate([weights * trueness, weights * (1 - trueness)]),
    )
    print("WEIGHTS = {")
    for name, weight in zip(WEIGHTS, fitted.coef_[0], strict=True):
        print(f'    "{name}": {weight:.2f},')
    print("}")


if __name__ == "__main__":
    main()
