"""Fit the reader's confidence on held-out training words, and check it on `words/check.jsonl`."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from edge_app.assets import MODELS
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.reading import crops
from edge_app.reading.reader import ShippedReader, calibration_features
from edge_app.reading.rules import load_rules
from scripts.training.word_crops import RealWord, real_words


def plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.upper()))


def reads(
    reader: ShippedReader, words: list[RealWord], heights_px: tuple[float, ...]
) -> Iterator[tuple[float, float, bool]]:
    """Probability, height and correctness of each word, shrunk to each height."""
    for word, wanted_px in ((word, height) for word in words for height in heights_px):
        zoom = min(wanted_px / word.box[3], 1.0)
        luma = cv2.resize(word.luma, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        box = tuple(value * zoom for value in word.box)
        spellings = reader.decode(reader.beliefs(Picture(luma, luma), crops.with_margin(box), 0.0))
        right = plain("".join(spelling.text or "" for spelling in spellings)) == plain(word.text)
        yield min(spelling.probability if spelling.text else 0.0 for spelling in spellings), box[3], right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    data = parser.parse_args().data
    reader = ShippedReader(Model(MODELS / "reader.onnx"), load_rules().legends())
    held_out = list(reads(reader, real_words(data, held_out=True), (5.5, 7, 9, 12, 99)))
    features, right = [calibration_features(p, height) for p, height, _ in held_out], [read[2] for read in held_out]
    weights = LogisticRegression(fit_intercept=False, C=100).fit(features, right).coef_[0]
    print(f"CALIBRATION = {tuple(weights.round(2).tolist())}")
    for height_px in (7, 99):
        check = list(reads(reader, real_words(data, split="check", sets=("words",)), (height_px,)))
        confidence, right = (
            np.array([reader.confidence(p, height) for p, height, _ in check]),
            np.array([c[2] for c in check]),
        )
        bins = np.minimum(confidence * 10, 9).astype(int)
        error = sum(abs((confidence - right)[bins == b].sum()) for b in range(10)) / len(check)
        print(f"check, at most {height_px} px: {right.mean():.3f} of {len(check)} read; calibration error {error:.3f}")


if __name__ == "__main__":
    main()
