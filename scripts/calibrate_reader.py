"""Fit the reader's confidence on held-out training words, and check it on `words/check.jsonl`."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from edge_app.assets import MODELS
from edge_app.inference import load_on_cpu
from edge_app.picture import Picture
from edge_app.reading import crops
from edge_app.reading.alphabet import plain
from edge_app.reading.reader import ShippedReader, log_odds
from edge_app.signs.rules import load_rules
from scripts.training.datasets import Corpus
from scripts.training.word_crops import RealWord, real_words


def reads(reader: ShippedReader, words: list[RealWord], heights_px: tuple[float, ...]) -> Iterator[tuple[float, bool]]:
    """Probability and correctness of each word, shrunk to each height."""
    for word, wanted_px in ((word, height) for word in words for height in heights_px):
        zoom = min(wanted_px / word.box[3], 1.0)
        luma = cv2.resize(word.luma, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        box = tuple(value * zoom for value in word.box)
        spellings = reader.decode(reader.beliefs(Picture(luma, luma), crops.with_margin(box), 0.0))
        right = plain("".join(spelling.text or "" for spelling in spellings)) == plain(word.text)
        yield min(spelling.probability if spelling.text else 0.0 for spelling in spellings), right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    data = Corpus([parser.parse_args().data])
    reader = ShippedReader(load_on_cpu(MODELS / "reader.onnx"), load_rules().legends())
    held_out = reads(reader, real_words(data, held_out=True), (5.5, 7, 9, 12, 99))
    probabilities, right = zip(*held_out, strict=True)
    fitted = LogisticRegression(C=100).fit([[log_odds(p)] for p in probabilities], right)
    print(f"CALIBRATION = ({fitted.intercept_[0]:.2f}, {fitted.coef_[0, 0]:.2f})")
    words = real_words(data, split="check", sets=("words",))
    confidence, right = np.array([(reader.confidence(p), hit) for p, hit in reads(reader, words, (99,))]).T
    bins = np.minimum(confidence * 10, 9).astype(int)
    error = sum(abs((confidence - right)[bins == b].sum()) for b in range(10)) / len(words)
    print(f"check: {right.mean():.3f} of {len(words)} words read; expected calibration error {error:.3f}")


if __name__ == "__main__":
    main()
