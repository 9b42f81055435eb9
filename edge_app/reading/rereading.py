"""Second tries at a doubtful word. Each crop makes its own mistakes, so the reads vote."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from edge_app.geometry import Box, grow
from edge_app.picture import Picture
from edge_app.reading import crops
from edge_app.reading.alphabet import plain
from edge_app.reading.reader import Reader, least_confidence
from edge_app.vision.findings import WordRegion
from edge_app.vision.validator import evidence


class Framing(NamedTuple):
    """`taller` is added above and below, in the word's heights."""

    taller: float
    stretch: float
    by_colour: bool


_FRAMINGS = (Framing(0.0, 1.3, True), Framing(-0.12, 1.0, False), Framing(0.12, 1.15, False))
"""Red on brown has no contrast in grey; a box often takes in part of the next line; or it cuts the tall letters."""
_SURE, _HOPELESS = 0.55, 0.1
_LEAST_EVIDENCE, _LEAST_HEIGHT_PX = -0.3, 10
_CONFIDENCE_POWER = 1.5
_CHROMA_GAIN = 3.0
"""Chroma varies less than luma does, and is less noisy."""


def in_best_contrast(patch: Picture) -> Picture:
    """Its luma becomes the mix of Y, U and V that varies most."""
    planes = [patch.luma, *(cv2.resize(plane, patch.size) for plane in patch.chroma)]
    pixels = np.array(planes, np.float32).reshape(3, -1)
    pixels[1:] *= _CHROMA_GAIN
    pixels -= pixels.mean(1, keepdims=True)
    _, _, axes = cv2.eigen(pixels @ pixels.T)
    mixed = axes[0] @ pixels
    spread = (mixed - mixed.min()) * (255 / (np.ptp(mixed) + 1))
    return Picture(spread.astype(np.uint8).reshape(patch.luma.shape), patch.chroma)


def _read(reader: Reader, picture: Picture, region: WordRegion, framing: Framing) -> list[WordRegion]:
    window = crops.with_margin(grow(region.box, 0, framing.taller * region.box[3]))
    height = crops.HEIGHT_PX
    size = 2 * max(round(min(framing.stretch * window[2] / window[3], crops.MOST_ASPECT) * height / 2), 1), height
    patch = picture.patch(window, size, region.slope)
    whole: Box = (0, 0, *size)
    beliefs = reader.beliefs(in_best_contrast(patch) if framing.by_colour else patch, whole, 0.0)
    return reader.words_in(region, window, beliefs)


def _spelling(words: list[WordRegion]) -> tuple[str | None, ...]:
    return tuple(word.text and plain(word.text) for word in words)


def reread(reader: Reader, picture: Picture, region: WordRegion, first: list[WordRegion]) -> list[WordRegion]:
    """The best of the reads that agree most. A number gets one try: of many, one would be sure and wrong."""
    reads = [first]
    for framing in _FRAMINGS if evidence(region) > _LEAST_EVIDENCE and region.box[3] >= _LEAST_HEIGHT_PX else ():
        if least_confidence(reads[-1]) >= _SURE:
            break
        again = _read(reader, picture, replace(first[0], box=region.box), framing)
        if all(any(map(str.isalpha, word.text or "")) for word in again):
            reads.append(again)
        if max(map(least_confidence, reads)) < _HOPELESS:
            break
    votes: Counter[tuple[str | None, ...]] = Counter()
    for read in reads:
        votes[_spelling(read)] += least_confidence(read) ** _CONFIDENCE_POWER
    return max(reads, key=lambda read: (votes[_spelling(read)], least_confidence(read)))
