"""swt: segments the letters of each region at full resolution, or searches the frame with a classical detector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from edge_app.geometry import Box
from edge_app.picture import Picture
from edge_app.stages import shedding
from edge_app.stages.stage import Context, Outgoing, RefiningStage
from edge_app.stages.topics import Hints, Load, Segmented, Topic
from edge_app.vision.findings import Findings, is_settled
from edge_app.vision.segmentation import segment, whole_picture_words, with_paper

if TYPE_CHECKING:
    from edge_app.vision.classical.detector import ClassicalDetector

_MOST_WORDS_IN_A_STILL = 400


class SwtStage(RefiningStage):
    writes = Segmented

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._budget, self._hints = self.config.budget, Hints()
        self._classical: ClassicalDetector | None = None
        if self.config.detection.detector != "roi":
            from edge_app.vision.classical import detector

            self._classical = detector.ClassicalDetector(self.config.detection, self.load_model)

    @staticmethod
    def compile_kernels() -> None:
        """The classical detectors need no others."""
        whole_picture_words(Picture.from_bgr(np.zeros((8, 8, 3), np.uint8)))

    def handle(self, message: Topic, now_ns: int) -> Outgoing:
        if isinstance(message, Load):
            self._budget = shedding.at_level(self.config.budget, message.level)
        elif isinstance(message, Hints):
            self._hints = message
        else:
            self._hints = self._hints.at(now_ns)
            return super().handle(message, now_ns)
        return ()

    def refine(self, picture: Picture, findings: Findings, settled: Sequence[Box]) -> Findings:
        if self._classical:
            frame_limits = self._budget.roi_pixels, self._budget.max_regions
            limits = (picture.luma.size, _MOST_WORDS_IN_A_STILL) if self.context.is_still else frame_limits
            words = self._classical.find(picture, *limits, self._hints.ignore)
            self.report.count_shed(shedding.SHED_ORDER[0], self._classical.left_out)
        elif self.config.detection.swt:
            words = [
                word
                for region in findings.words
                for word in ([region] if is_settled(region, settled) else segment(picture, region))
            ]
        else:
            words = [with_paper(picture, region) for region in findings.words]
        return replace(findings, words=words)
