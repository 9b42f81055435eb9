"""The truth about pictures and clips. docs/evaluation.md explains the formats."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge_app.messages import Unit

Position = Annotated[float, Meta(ge=-1e6, le=1e6)]
Length = Annotated[float, Meta(ge=0, le=1e6)]
TrackId = Annotated[int, Meta(ge=0, le=2**53)]


class Marked(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Missing what is marked `ignore` costs nothing. `track` is for video."""

    box: tuple[Position, Position, Length, Length]
    ignore: bool = False
    track: TrackId | None = None


class WordLabel(Marked, frozen=True, kw_only=True):
    text: str | None = None


class SignLabel(Marked, frozen=True, kw_only=True):
    """A speed limit with no `value` is one that the labeller could not read."""

    kind: str
    value: int | None = None
    unit: Unit | None = None


class StillLabel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What is None is not scored. `text` is for a crop of one word; `complete` says that every word is labelled."""

    format: Literal[1] = 1
    image: str
    complete: bool = True
    words: list[WordLabel] | None = None
    signs: list[SignLabel] | None = None
    text: str | None = None

    def __post_init__(self) -> None:
        if self.words is None and self.signs is None and self.text is None:
            raise ValueError("a label needs `words`, `signs` or `text`")


class FrameLabel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    frame: Annotated[int, Meta(ge=0)]
    words: list[WordLabel] | None = None
    signs: list[SignLabel] | None = None

    def __post_init__(self) -> None:
        if self.words is None and self.signs is None:
            raise ValueError("a frame needs `words` or `signs`")
        if not (_each_has_its_own_track(self.words or []) and _each_has_its_own_track(self.signs or [])):
            raise ValueError("each word and sign of a frame needs a `track` of its own")


class ClipLabel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`legible`, `marginal` and `limits` describe the whole clip, and `frames` each judged frame."""

    format: Literal[1] = 1
    video: str = ""
    region: str | None = None
    complete: bool = True
    captions_below_y: float = float("inf")
    legible: list[str] | None = None
    marginal: list[str] = []
    limits: list[tuple[int, Unit | None]] = []
    frames: list[FrameLabel] = []

    def __post_init__(self) -> None:
        if self.legible is None and not self.frames:
            raise ValueError("a clip's label needs `legible` or `frames`")
        if len({label.frame for label in self.frames}) < len(self.frames):
            raise ValueError("a frame is listed twice")


def _each_has_its_own_track(marks: Sequence[Marked]) -> bool:
    tracks = [mark.track for mark in marks if not mark.ignore]
    return len(set(tracks) - {None}) == len(tracks)
