"""roi: examines key frames, and between them the places that the tracker asks about."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from edge_app.cells import as_cells
from edge_app.geometry import Box, in_pixels
from edge_app.memory.ring import FrameRef
from edge_app.picture import Picture
from edge_app.signs.odometer import STANDING_MPS
from edge_app.stages import shedding
from edge_app.stages.stage import Context, Outgoing, Stage
from edge_app.stages.topics import Captured, Focus, Hints, Load, Regions, Topic
from edge_app.vision.findings import Findings
from edge_app.vision.gaze import Gaze
from edge_app.vision.maps import decode_signs, decode_words
from edge_app.vision.regions import RegionFinder
from edge_app.vision.scanning import WorkLimits

_CLOSER_PIXELS_PER_REGION, _LEAST_CLOSER_PIXELS = 6000, 45_000
"""The least is one look at a limit and its plates."""
_MAX_ZOOM = 1.5
"""In a small frame a word is legible for only a moment, so it must be found while still tiny."""
_LOOKS_PER_KEY_FRAME, _LOOKS_PER_KEY_FRAME_UNDER_LOAD = 2.5, 1.5
_LEAST_SIGN_BELIEF = 0.28
"""A fainter sign will be clearer on a later frame."""


class RoiStage(Stage):
    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._finder = RegionFinder(self.load_model("roi"), self.load_model("sign_face"), self.load_model("post"))
        self._level, self._budget = 0, self.config.budget
        self._settled: Sequence[Box] = ()
        self._hints = Hints()
        self._gaze, self._last_findings = Gaze(), Findings()
        self._followed: Box | None = None
        self._key_ns = self._look_ns = -(1 << 62)

    @staticmethod
    def compile_kernels() -> None:
        as_cells(np.zeros((1, 1, 4, 4), np.uint8), np.zeros((1, 2, 2, 2), np.uint8))
        decode_words(np.zeros((5, 2, 2), np.float32))
        decode_signs(np.zeros((5, 2, 2), np.float32))

    def find(self, picture: Picture, limits: WorkLimits, sharp: Box | None = None) -> Findings:
        if self.config.detection.detector != "roi":  # the swt stage then searches the whole frame
            return Findings()
        wanted = [in_pixels(box, picture.size) for box in self._hints.look]
        return self._finder.find(picture, limits, self._settled, wanted, sharp)

    def _find_in_key_frame(self, picture: Picture, ref: FrameRef, limits: WorkLimits) -> Findings:
        speed_mps = self._hints.speed_mps
        is_unchanged = self._gaze.is_unchanged(picture, speed_mps is not None and abs(speed_mps) < STANDING_MPS)
        sharp = self._gaze.sharp_part(ref.size, self._followed, ref.scene, ref.capture_ns)
        if not (is_unchanged and sharp) or self._hints.look or self._hints.ignore:
            self._last_findings = self.find(picture, limits, sharp)
        return self._last_findings

    def handle(self, message: Topic, now_ns: int) -> Outgoing:
        self._hints = self._hints.at(now_ns)
        interval_ns = 0 if self.config.tracking.detects_every_frame else self._budget.key_interval_ms * 1e6
        if isinstance(message, Load):
            self._level, self._budget = message.level, shedding.at_level(self.config.budget, message.level)
        elif isinstance(message, Hints):
            self._hints = message
        elif isinstance(message, Captured) and message.ref.capture_ns - self._key_ns >= interval_ns:
            self._key_ns = message.ref.capture_ns
            return self._examine(message.ref, None)
        elif isinstance(message, Focus):
            self._settled, self._followed = message.settled, message.followed
            if message.looks and self._has_time_for_a_look(message.ref.capture_ns, interval_ns):
                return self._examine(message.ref, message)
        return ()

    def _has_time_for_a_look(self, capture_ns: int, interval_ns: float) -> bool:
        """Not too soon after the last look, and not so late that it would delay the next key frame."""
        if not interval_ns or self.config.detection.detector != "roi":
            return False
        pause_ns = interval_ns / (_LOOKS_PER_KEY_FRAME_UNDER_LOAD if self._level > 1 else _LOOKS_PER_KEY_FRAME)
        return self._look_ns + pause_ns <= capture_ns <= self._key_ns + interval_ns - pause_ns / 2

    def _examine(self, ref: FrameRef, focus: Focus | None) -> Outgoing:
        ring, regions, findings = self.context.ring, self._budget.max_regions, None
        closer_pixels = max(regions * _CLOSER_PIXELS_PER_REGION, _LEAST_CLOSER_PIXELS)
        limits = WorkLimits(self._budget.roi_pixels, regions, closer_pixels, _MAX_ZOOM, _LEAST_SIGN_BELIEF)
        self._look_ns, self._finder.scanner.left_out = ref.capture_ns, 0
        if ring.holds(ref):
            picture = ring.view(ref)
            self._finder.scanner.ignored = [in_pixels(box, picture.size) for box in self._hints.ignore]
            findings = (
                self._finder.revisit(picture, list(focus.looks.values()), limits)
                if focus
                else self._find_in_key_frame(picture, ref, limits)
            )
        if findings is None or not ring.holds(ref):
            self.report.count_shed("overwritten_frames")
            return ()
        self.report.processed += 1
        self.report.count_shed(shedding.SHED_ORDER[0], self._finder.scanner.left_out)
        for reason in () if focus else shedding.SHED_ORDER[1 : self._level]:
            self.report.count_shed(reason, reason != shedding.FEWER_PARTICLES)
        if focus is None:
            self.context.shared.regions.write(findings)
        return [Regions(ref, list(focus.looks) if focus else None, list(self._settled), findings)]
