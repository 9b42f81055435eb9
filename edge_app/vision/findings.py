"""What one look at a frame finds. Each stage fills in its own fields."""

from __future__ import annotations

import math
from collections.abc import Iterable

from msgspec import Struct

from edge_app.geometry import Box, centre, grow, iou
from edge_app.messages import Arrow
from edge_app.vision.faces import Face, Mark

Yuv = tuple[float, float, float]
Velocity = tuple[float, float]
"""In pixels a second. Only a tracker knows it."""
_VELOCITY_SHARE, _VELOCITY_HEIGHTS_PER_S = 0.6, 0.5


class Strokes(Struct, frozen=True):
    """The lettering that the stroke width transform segmented."""

    letters: int
    width_px: float
    dark_on_light: bool
    ink: Yuv


class WordRegion(Struct, frozen=True):
    """`box` is the word as if level; its line really falls by `slope` about the box's centre."""

    box: Box
    belief: float
    slope: float = 0.0
    paper: Yuv = (128.0, 128.0, 128.0)
    strokes: Strokes | None = None
    textness: float = 0.0
    """The validator's output: above zero is text."""
    was_read: bool = False
    text: str | None = None
    """None after a read means another script; empty means nothing legible."""
    confidence: float = 0.0
    sharpness: float = 0.0
    is_private: bool = False
    """It is on a number plate."""
    velocity: Velocity | None = None
    arrow: Arrow | None = None
    board: Box | None = None
    """Known only for a board with arrows."""

    @property
    def outline(self) -> Box:
        return grow(self.box, 0.0, abs(self.slope) * self.box[2] / 2)


def is_settled(word: WordRegion, settled: Iterable[Box]) -> bool:
    """Whether it is a word that the tracker needs only the place of."""
    return any(iou(word.box, box) > 0.5 for box in settled)


class MarkRegion(Struct, frozen=True):
    """Print or a pictogram that stands with a limit. `place` is in the face's widths and heights, from its corner."""

    place: Box
    kind: Mark
    belief: float
    kind_confidence: float = 1.0
    text: str | None = None
    text_confidence: float = 0.0

    @property
    def is_unread_print(self) -> bool:
        return self.kind is Mark.PRINT and self.text is None

    def box_on(self, face: Box) -> Box:
        x, y, width, height = self.place
        return face[0] + x * face[2], face[1] + y * face[3], width * face[2], height * face[3]


class SignRegion(Struct, frozen=True):
    box: Box
    face: Face
    face_confidence: float
    number: int | None = None
    number_confidence: float = 0.0
    paper: Yuv = (128.0, 128.0, 128.0)
    has_red_rim: bool = False
    has_square_corners: bool = False
    """Measured only on what may be a route's shield."""
    limit_belief: float = 0.0
    """In all the faces that set or end a limit, together."""
    rival_belief: float = 0.0
    """In all those that say "not this number"."""
    marks: list[MarkRegion] | None = None
    """None if its post was not searched."""
    on_a_vehicle: float = 0.0
    view: Box = (-9.0, -9.0, 19.0, 19.0)
    """The frame, placed as a mark is."""
    velocity: Velocity | None = None
    growth_per_s: float = 0.0

    def moves_with(self, word: WordRegion) -> bool:
        """Lettering in the scenery can line up with a sign, but only in passing. A still cannot tell."""
        if self.velocity is None or word.velocity is None:
            return True
        apart = (there - here for there, here in zip(centre(word.box), centre(self.box), strict=True))
        expected = [speed + self.growth_per_s * gap for speed, gap in zip(self.velocity, apart, strict=True)]
        slack = _VELOCITY_SHARE * math.hypot(*self.velocity) + _VELOCITY_HEIGHTS_PER_S * self.box[3]
        return math.dist(expected, word.velocity) <= slack


class Findings(Struct, frozen=True):
    words: list[WordRegion] = []
    signs: list[SignRegion] = []
