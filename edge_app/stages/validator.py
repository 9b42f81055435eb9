"""validator: scores each word as text or not."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from edge_app.geometry import Box
from edge_app.picture import Picture
from edge_app.stages.stage import Context, RefiningStage
from edge_app.stages.topics import Validated
from edge_app.vision import thog
from edge_app.vision.findings import Findings
from edge_app.vision.validator import validate


class ValidatorStage(RefiningStage):
    writes = Validated

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._svm = self.load_model("validator") if self.config.detection.validator else None

    @staticmethod
    def compile_kernels() -> None:
        thog.describe(np.zeros((8, 8), np.uint8), np.ones((1, 4)))

    def refine(self, picture: Picture, findings: Findings, settled: Sequence[Box]) -> Findings:
        return validate(self._svm, picture, findings) if self._svm else findings
