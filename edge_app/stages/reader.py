"""reader: spells the words that are not settled yet, and lets no number plate's text out."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from edge_app.geometry import Box
from edge_app.picture import Picture
from edge_app.reading.ctc import Decoder
from edge_app.reading.joining import join_fragments
from edge_app.reading.paddle import PaddleReader
from edge_app.reading.reader import ShippedReader
from edge_app.reading.rereading import reread
from edge_app.signs.directions import with_arrows
from edge_app.signs.number_plates import hide_number_plates
from edge_app.signs.rules import load_rules
from edge_app.stages.stage import Context, RefiningStage
from edge_app.stages.topics import Readings
from edge_app.vision import arrow_shapes
from edge_app.vision.findings import Findings, WordRegion, is_settled


class ReaderStage(RefiningStage):
    writes = Readings

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        models, legends = self.config.models, load_rules(self.config.signs.rules).legends()
        self._reader = (
            PaddleReader(Path(models.recogniser), models.threads, legends)
            if models.recogniser
            else ShippedReader(self.load_model("reader"), legends)
        )
        self.report.provider = self._reader.model.provider

    @staticmethod
    def compile_kernels() -> None:
        Decoder("ABC", ["ABC"])(np.eye(3, 4, 1, np.float32) / np.float32(2))
        arrow_shapes.examples()

    def refine(self, picture: Picture, findings: Findings, settled: Sequence[Box]) -> Findings:
        words: list[WordRegion] = []
        for region in findings.words:
            if is_settled(region, settled):
                words.append(region)
            elif self.context.is_still:  # in a video, the next frame is the second try
                words += reread(self._reader, picture, region, self._reader.read(picture, region))
            else:
                words += self._reader.read(picture, region)
        words = join_fragments(self._reader, picture, words)
        findings = hide_number_plates(replace(findings, words=words))
        return with_arrows(picture, findings)
