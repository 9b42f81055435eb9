"""swt: segments the letters of each region, at full resolution."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from edge_app.findings import Findings
from edge_app.geometry import Box
from edge_app.picture import Picture
from edge_app.stages.stage import RefiningStage
from edge_app.stages.topics import Segmented
from edge_app.vision.segmentation import segment, whole_picture_words


class SwtStage(RefiningStage):
    writes = Segmented

    @staticmethod
    def compile_kernels() -> None:
        whole_picture_words(Picture.from_bgr(np.zeros((8, 8, 3), np.uint8)))

    def refine(self, picture: Picture, findings: Findings, settled: Sequence[Box]) -> Findings:
        return replace(findings, words=[word for region in findings.words for word in segment(picture, region)])
