"""Spells word regions with a CTC recogniser: the shipped one, or a user's in PP-OCR format."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from edge_app.errors import SignTrackError
from edge_app.findings import WordRegion
from edge_app.geometry import Box
from edge_app.inference import Model, softmax
from edge_app.picture import Picture, resample
from edge_app.reading import crops
from edge_app.reading.alphabet import ALPHABET, FOREIGN

Beliefs = NDArray[np.float32]
"""For each column of a crop, the probability of the blank and then of each character."""

_FOREIGN_BELIEF = 0.3
CALIBRATION = (0.0, 1.0)
"""Intercept and slope on the log-odds of a spelling, as `scripts.calibrate_reader` prints them."""


def spelling_probability(beliefs: Beliefs, codes: Sequence[int]) -> float:
    """The CTC forward sum: the probability of `codes` over every way to align them with the columns."""
    states = np.zeros(2 * len(codes) + 1, np.intp)
    states[1::2] = codes
    may_skip = (states[2:] != states[:-2]).astype(np.float64)
    reached = np.zeros(len(states))
    reached[0] = 1
    for column in beliefs[:, states]:
        before = reached.copy()
        reached[1:] += before[:-1]
        reached[2:] += before[:-2] * may_skip
        reached *= column
    return float(reached[-2:].sum())


def log_odds(probability: float) -> float:
    return math.log((probability + 1e-4) / (1 - min(probability, 1.0) + 1e-4))


class Reader(ABC):
    """Reads a crop as it stands: turned over, a 6 would be a 9."""

    def __init__(self, model: Model, characters: Sequence[str]) -> None:
        self.model, self._characters = model, ["", *characters]
        self._space = self._characters.index(" ")
        self._foreign = self._characters.index(FOREIGN) if FOREIGN in characters else None
        # Doubt about case or punctuation is no doubt about the word.
        codes = {character: code for code, character in enumerate(self._characters)}
        self._plain = np.array([codes.get(c.upper(), codes[c]) if c.isalnum() else 0 for c in self._characters])
        self._folded = np.flatnonzero(self._plain != np.arange(len(self._plain)))

    @abstractmethod
    def beliefs(self, picture: Picture, box: Box, slope: float) -> Beliefs: ...

    def calibrated(self, probability: float) -> float:
        return probability

    def read(self, picture: Picture, region: WordRegion) -> list[WordRegion]:
        """The region with its text, as several words if it holds spaces."""
        window = crops.with_margin(region.box)
        beliefs = self.beliefs(picture, window, region.slope)
        region = replace(region, was_read=True, sharpness=_sharpness(picture, region))
        if self._foreign is not None and beliefs[:, self._foreign].max() > _FOREIGN_BELIEF:
            return [replace(region, text=None, confidence=float(beliefs[:, self._foreign].max()))]
        best = beliefs.argmax(1)
        starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        parts = [part[best[part] != self._space] for part in np.split(starts, np.flatnonzero(best[starts] == self._space))]
        parts = [part for part in parts if len(part)]
        if not parts:
            return [replace(region, text="")]
        cuts = [0, *(int(a[-1] + b[0] + 1) // 2 for a, b in itertools.pairwise(parts)), len(best)]
        plain = beliefs.copy()
        np.add.at(plain.T, self._plain[self._folded], beliefs.T[self._folded])
        x, y, width, height = region.box
        words = []
        for part, start, end in zip(parts, cuts, cuts[1:], strict=False):
            left = x if start == 0 else window[0] + window[2] * start / len(best) + 0.2 * height
            right = x + width if end == len(best) else window[0] + window[2] * end / len(best) - 0.2 * height
            box = left, y + region.slope * (left + right - 2 * x - width) / 2, max(right - left, 0.2 * height), height
            codes = [code for code in self._plain[best[part]].tolist() if code]
            confidence = self.calibrated(spelling_probability(plain[start:end], codes)) if codes else 0.0
            text = "".join(self._characters[code] for code in best[part].tolist())
            words.append(replace(region, box=box, text=text, confidence=confidence))
        return words


def _sharpness(picture: Picture, region: WordRegion) -> float:
    """Fine detail over contrast, at one height for all: near 1 for crisp letters, under 0.4 for a smear."""
    crop = resample(picture.luma, region.box, (min(max(round(16 * region.box[2] / region.box[3]), 4), 128), 16))
    detail, contrast = (float(cv2.meanStdDev(image)[1].item()) for image in (cv2.Laplacian(crop, cv2.CV_16S), crop))
    return min(detail / (1.5 * contrast + 1), 1.0)


class ShippedReader(Reader):
    def __init__(self, model: Model) -> None:
        super().__init__(model, ALPHABET)

    def beliefs(self, picture: Picture, box: Box, slope: float) -> Beliefs:
        return softmax(self.model(resample(picture.luma, box, crops.input_size(box), slope)[None, None])[0][0])

    def calibrated(self, probability: float) -> float:
        return 1 / (1 + math.exp(-CALIBRATION[0] - CALIBRATION[1] * log_odds(probability)))


class PaddleReader(Reader):
    """A folder with one PP-OCR recogniser (`.onnx`) and its character list (`.txt`, one to a line)."""

    _HEIGHT_PX, _MAX_WIDTH_PX = 48, 960

    def __init__(self, folder: Path, threads: int) -> None:
        models, lists = sorted(folder.glob("*.onnx")), sorted(folder.glob("*.txt"))
        if len(models) != 1 or len(lists) != 1:
            raise SignTrackError(f"recogniser {folder}: needs one .onnx and one .txt file, has {len(models)} and {len(lists)}")
        try:
            characters = lists[0].read_text("utf-8-sig").strip("\n").split("\n")
        except (OSError, UnicodeDecodeError) as error:
            raise SignTrackError(f"character list {lists[0]}: {error}") from error
        super().__init__(Model(models[0], threads), [*characters, " "])
        blank = Picture.from_bgr(np.zeros((2, 2, 3), np.uint8))
        classes = self._run(blank, (0, 0, 4, 2), 0.0).shape[1]
        if classes - len(characters) not in (1, 2):  # the blank, and in most models a space
            raise SignTrackError(f"{lists[0]} lists {len(characters)} characters, but {models[0].name} has {classes} outputs")

    def _run(self, picture: Picture, box: Box, slope: float) -> Beliefs:
        *_, fixed_height, fixed_width = self.model.input_shape
        height = fixed_height if isinstance(fixed_height, int) else self._HEIGHT_PX
        room = fixed_width if isinstance(fixed_width, int) else self._MAX_WIDTH_PX
        width = min(max(round(height * box[2] / box[3] / 8), 2) * 8, room)
        bgr = picture.patch(box, (width, height), slope).to_bgr().transpose(2, 0, 1).astype(np.float32) / 127.5 - 1
        padded = np.pad(bgr, ((0, 0), (0, 0), (0, room - width if isinstance(fixed_width, int) else 0)))
        beliefs = self.model(padded[None])[0][0]
        return np.asarray(beliefs[: math.ceil(len(beliefs) * width / padded.shape[2])])

    def beliefs(self, picture: Picture, box: Box, slope: float) -> Beliefs:
        beliefs = self._run(picture, box, slope)
        return np.pad(beliefs, ((0, 0), (0, len(self._characters) - beliefs.shape[1])))
