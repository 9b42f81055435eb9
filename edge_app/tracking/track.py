"""One followed word or sign."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_app.geometry import Box, centre
from edge_app.reading.alphabet import plain
from edge_app.tracking.course import Course
from edge_app.tracking.motion import Motion
from edge_app.tracking.votes import SignRecord, WordRecord
from edge_app.vision.findings import SignRegion, WordRegion

Region = WordRegion | SignRegion
HISTORY_FRAMES = 48
_REMEMBERED_DETECTIONS = 12
_SCORE_RENEWAL = 0.4
_REREAD_GROWTH = 1.4
_REVISIT_GROWTH = 1.08
_FOREIGN_EVIDENCE, _UNREAD_EVIDENCE = 0.8, 1.2
_REREAD_NS, _SURE_READ = 2_000_000_000, 0.9
_EAGER_LOOKS = 5
_REFUTED_WITHIN_NS = 200_000_000
"""A thing seen once, and missed again this soon, was not there."""
_SIGN_CORE = 0.72


def pose(box: Box, is_word: bool) -> tuple[float, float, float, float]:
    """What the appearance is taken from. The scenery behind a sign slides past, so only its middle counts."""
    share = 1.0 if is_word else _SIGN_CORE
    return *centre(box), share * box[2], share * box[3]


def _says_otherwise(word: WordRegion, text: str | None) -> bool:
    return bool(text and word.text) and word.confidence > _SURE_READ and plain(word.text or "") != plain(text or "")


class Patience(NamedTuple):
    """How many looks it takes to believe in a word, and to give a track up."""

    looks_to_confirm: int = 2
    misses_to_lose: int = 2
    misses_to_lose_confirmed: int = 4


class Track:
    """A lost track is not published, but coasts for a while so that the same id can come back."""

    def __init__(
        self,
        identity: int,
        region: Region,
        template: NDArray[np.float32],
        time_ns: int,
        word_record: type[WordRecord],
        patience: Patience,
    ) -> None:
        self.id, self.template, self.motion = identity, template, Motion.at(region.box)
        self.is_word = isinstance(region, WordRegion)
        self._patience = patience
        self.record = word_record() if self.is_word else SignRecord()
        self.particles = np.zeros((0, 4))
        self.history: deque[tuple[int, Box]] = deque([(time_ns, region.box)], HISTORY_FRAMES)
        self.detections: deque[tuple[int, Box]] = deque(maxlen=_REMEMBERED_DETECTIONS)
        self.score, self.hits, self.misses, self.joins = 1.0, 0, 0, 0
        self.textness = 0.0
        self.first_seen_ns = self.detected_ns = self.read_ns = time_ns
        self.lost_ns: int | None = None
        self.confirmed = self.was_refuted = self.bore_a_number = self.part_of_a_speed_sign = False
        self.course = Course()
        self.observe(region, time_ns)

    @property
    def text(self) -> str | None:
        return self.record.text if isinstance(self.record, WordRecord) else None

    @property
    def settled(self) -> bool:
        """Not worth reading again, until it has grown a good deal."""
        return self.record.settled and self.motion.height < _REREAD_GROWTH * self.record.read_height_px

    @property
    def wants_a_look(self) -> bool:
        has_grown = self.motion.height > _REVISIT_GROWTH * self.record.read_height_px
        return self.lost_ns is None and not self.settled and (self.hits < _EAGER_LOOKS or has_grown)

    @property
    def may_have_changed(self) -> bool:
        """A lit sign can, so a word is read again now and then, until the reads agree with its text."""
        return self.detected_ns - self.read_ns > _REREAD_NS

    def box_at(self, time_ns: int) -> Box:
        return min(self.history, key=lambda entry: abs(entry[0] - time_ns))[1]

    def rescore(self, support: float, time_ns: int) -> None:
        self.score += _SCORE_RENEWAL * (min(max(support, -1.0), 1.0) - self.score)
        if self.score <= 0:
            self.lose(time_ns)

    def lose(self, time_ns: int) -> None:
        if self.lost_ns is None:
            self.lost_ns = time_ns

    def miss(self, looked_ns: int, time_ns: int, counts: bool) -> None:
        """A look that should have found this track did not."""
        self.misses += counts
        is_sure_of_its_place = self.lost_ns is None and looked_ns - self.detected_ns < 2 * _REFUTED_WITHIN_NS
        if counts and is_sure_of_its_place and self.hits > 1 and isinstance(self.record, SignRecord):
            self.record.miss()
        self.was_refuted |= self.hits == 1 and 0 < looked_ns - self.detected_ns < _REFUTED_WITHIN_NS
        most = self._patience.misses_to_lose_confirmed if self.confirmed else self._patience.misses_to_lose
        if self.misses >= most:
            self.lose(time_ns)

    def observe(self, region: Region, time_ns: int) -> None:
        """A detection agrees with this track."""
        self.score, self.hits, self.misses, self.joins = 1.0, self.hits + 1, 0, 0
        self.last_region = region
        self.detections.append((time_ns, region.box))
        self.detected_ns, self.lost_ns, self.was_refuted = time_ns, None, False
        self.course.add(region.box, time_ns)
        if isinstance(self.record, WordRecord) and isinstance(region, WordRegion):
            self.record.add(region)
            self.textness = region.textness
            if region.was_read and not _says_otherwise(region, self.text):
                self.read_ns = time_ns
            convincing = self.record.text is not None or self.record.evidence > (
                _FOREIGN_EVIDENCE if self.record.foreign else _UNREAD_EVIDENCE
            )
            self.confirmed = not self.record.is_withheld and (
                self.confirmed or (self.hits >= self._patience.looks_to_confirm and convincing)
            )
        elif isinstance(self.record, SignRecord) and isinstance(region, SignRegion):
            self.record.add(region)
            self.confirmed = self.hits >= 2
