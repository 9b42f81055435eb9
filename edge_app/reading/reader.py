"""Spells word regions with a CTC recogniser."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable

import cv2
from msgspec.structs import replace

from edge_app.geometry import Box
from edge_app.inference import Model, softmax
from edge_app.picture import Picture, resample
from edge_app.reading import crops
from edge_app.reading.alphabet import ALPHABET
from edge_app.reading.ctc import Beliefs, Decoder
from edge_app.vision.findings import WordRegion

CALIBRATION = (0.12, 1.07)
"""Intercept and slope on the log-odds of a spelling, as `scripts.calibrate_reader` prints them."""
_HALF_SPACE_HEIGHTS = 0.2


def log_odds(probability: float) -> float:
    return math.log((probability + 1e-3) / (1 - min(probability, 1.0) + 1e-3))


class Reader(ABC):
    """Reads a crop as it stands: turned over, a 6 would be a 9."""

    def __init__(self, model: Model, decoder: Decoder) -> None:
        self.model, self.decode = model, decoder

    @abstractmethod
    def beliefs(self, picture: Picture, box: Box, slope: float) -> Beliefs: ...

    def confidence(self, probability: float) -> float:
        return min(probability, 1.0)

    def read(self, picture: Picture, region: WordRegion) -> list[WordRegion]:
        """The region with its text, as several words if it holds spaces."""
        region = replace(region, was_read=True, sharpness=_sharpness(picture, region))
        window = crops.with_margin(region.box)
        return self.words_in(region, window, self.beliefs(picture, window, region.slope))

    def words_in(self, region: WordRegion, window: Box, beliefs: Beliefs) -> list[WordRegion]:
        """`beliefs` are of the columns of `window`."""
        (x, y, width, height), words = region.box, []
        for text, probability, start, end in self.decode(beliefs):
            left = x if start == 0 else window[0] + window[2] * start + _HALF_SPACE_HEIGHTS * height
            right = x + width if end == 1 else window[0] + window[2] * end - _HALF_SPACE_HEIGHTS * height
            box = left, y + region.slope * (left + right - 2 * x - width) / 2, max(right - left, 0.2 * height), height
            confidence = self.confidence(probability) if text and probability else probability
            words.append(replace(region, box=box, text=text, confidence=confidence))
        return words


def least_confidence(words: Iterable[WordRegion]) -> float:
    return min(word.confidence for word in words)


def _sharpness(picture: Picture, region: WordRegion) -> float:
    """Fine detail over contrast, at one height for all: near 1 for crisp letters, under 0.4 for a smear."""
    crop = resample(picture.luma, region.box, (min(max(round(16 * region.box[2] / region.box[3]), 4), 128), 16))
    detail, contrast = (float(cv2.meanStdDev(image)[1].item()) for image in (cv2.Laplacian(crop, cv2.CV_16S), crop))
    return min(detail / (1.5 * contrast + 1), 1.0)


class ShippedReader(Reader):
    def __init__(self, model: Model, legends: Collection[str] = ()) -> None:
        super().__init__(model, Decoder(ALPHABET, legends, common_words=True))

    def beliefs(self, picture: Picture, box: Box, slope: float) -> Beliefs:
        return softmax(self.model(resample(picture.luma, box, crops.input_size(box), slope)[None, None])[0][0])

    def confidence(self, probability: float) -> float:
        return 1 / (1 + math.exp(-CALIBRATION[0] - CALIBRATION[1] * log_odds(probability)))
