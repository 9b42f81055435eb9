"""What one look at a frame finds. Each stage fills in its own fields."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct

from edge_app.geometry import Box, grow, iou
from edge_app.vision.faces import Face, Mark

Yuv = tuple[float, float, float]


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


class SignRegion(Struct, frozen=True):
    box: Box
    face: Face
    face_confidence: float
    number: int | None = None
    number_confidence: float = 0.0
    paper: Yuv = (128.0, 128.0, 128.0)
    has_red_rim: bool = False


class Findings(Struct, frozen=True):
    words: list[WordRegion] = []
    signs: list[SignRegion] = []
