"""The classical detector that the config names, with its work bounded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from edge_app.config import DetectionConfig
from edge_app.geometry import Box, in_pixels, mostly_in
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.vision.classical import blocks, candidates, threshold
from edge_app.vision.classical.scales import within
from edge_app.vision.classical.whole_swt import SWT
from edge_app.vision.findings import WordRegion
from edge_app.vision.segmentation import with_paper

MOST_PIXELS = 1920 * 1080
"""A larger picture is reduced: its search would outlast a frame's stay in the ring."""


class ClassicalDetector:
    def __init__(self, config: DetectionConfig, load_model: Callable[[str], Model]) -> None:
        self._search: Callable[[Picture], list[WordRegion]]
        if config.detector == "stroke":
            self._search = partial(blocks.find_words, svm=load_model("stroke_filter"))
        else:
            segmenter = SWT if config.detector == "swt" else threshold.THRESHOLDS[config.threshold_windows]
            self._search = partial(candidates.find_words, segmenter=segmenter)
        self._confirming = config.confirm_by_threshold and config.detector == "swt"
        self.left_out = 0
        """How many words the last search had no room for."""

    def find(self, picture: Picture, pixels: int, most_words: int, ignored: Sequence[Box] = ()) -> list[WordRegion]:
        """The likeliest words in a copy of at most `pixels`, with their boxes on `picture`.

        `ignored` is in shares of the picture.
        """
        reduced = within(picture, min(pixels, MOST_PIXELS))
        places = [in_pixels(box, reduced.size) for box in ignored]
        found = [word for word in self._search(reduced) if not mostly_in(word.box, places)]
        self.left_out = max(len(found) - most_words, 0)
        across, down = picture.size[0] / reduced.size[0], picture.size[1] / reduced.size[1]
        return [
            _enlarged(with_paper(reduced, word), across, down)
            for word in found[:most_words]
            if not self._confirming or threshold.confirms(reduced, word)
        ]


def _enlarged(word: WordRegion, across: float, down: float) -> WordRegion:
    x, y, width, height = word.box
    strokes = word.strokes and replace(word.strokes, width_px=word.strokes.width_px * down)
    return replace(word, box=(x * across, y * down, width * across, height * down), strokes=strokes)
