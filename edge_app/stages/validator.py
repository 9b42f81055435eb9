"""validator: scores each word as text or not, and gives a second opinion on the faces that carry an order."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from edge_app.geometry import Box
from edge_app.picture import Picture
from edge_app.stages.stage import Context, RefiningStage
from edge_app.stages.topics import Validated
from edge_app.vision import thog
from edge_app.vision.face_validator import describe_face, validate_face
from edge_app.vision.findings import Findings
from edge_app.vision.validator import validate


class ValidatorStage(RefiningStage):
    writes = Validated

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        names = ("validator", "face_validator") if self.config.detection.validator else ()
        self._svms = [self.load_model(name) for name in names]

    @staticmethod
    def compile_kernels() -> None:
        thog.describe(np.zeros((8, 8), np.uint8), np.ones((1, 4)))
        describe_face(Picture.from_bgr(np.zeros((16, 16, 3), np.uint8)).patch((0, 0, 16, 16), (16, 16)))

    def refine(self, picture: Picture, findings: Findings, settled: Sequence[Box]) -> Findings:
        if not self._svms:
            return findings
        for_words, for_faces = self._svms
        signs = [validate_face(for_faces, picture, sign) for sign in findings.signs]
        return validate(for_words, picture, Findings(findings.words, signs))
