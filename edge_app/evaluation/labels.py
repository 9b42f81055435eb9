"""The truth about pictures and clips. docs/evaluation.md explains the formats."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from edge_app.messages import Unit

Position = Annotated[float, Meta(ge=-1e6, le=1e6)]
Length = Annotated[float, Meta(ge=0, le=1e6)]
Speed = tuple[int, str | None]
"""Once a label is made, its units are spelt as in messages."""
TrackId = Annotated[int, Meta(ge=0, le=2**53)]
_UNITS: dict[str, Unit] = {"mph": "mph", "mih": "mph", "kmh": "km/h", "kph": "km/h", "kmph": "km/h"}


def _unit(written: str | None) -> Unit | None:
    """Whatever its case and punctuation."""
    letters = "".join(filter(str.isalnum, written or "")).lower()
    if letters and letters not in _UNITS:
        raise ValueError(f"unit {written!r} must be mph or km/h")
    return _UNITS.get(letters)


def _speed(written: Speed) -> Speed:
    return written[0], _unit(written[1])


class Marked(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Missing what is marked `ignore` costs nothing. `track` is for video."""

    box: tuple[Position, Position, Length, Length]
    ignore: bool = False
    track: TrackId | None = None


class WordLabel(Marked, frozen=True, kw_only=True):
    text: str | None = None


class SignLabel(Marked, frozen=True, kw_only=True):
    """A speed limit with no `value` is one that the labeller could not read. No `conditions` leaves them unjudged."""

    kind: str
    value: int | None = None
    unit: str | None = None
    conditions: list[str] | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "unit", _unit(self.unit))


class StillLabel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What is None is not scored. `text` is for a crop of one word; `complete` says that every word is labelled."""

    format: Literal[1] = 1
    image: str
    draft: bool = False
    """The models wrote it, and nobody has corrected it yet."""
    complete: bool = True
    words: list[WordLabel] | None = None
    signs: list[SignLabel] | None = None
    text: str | None = None
    absent: list[str] = []
    """The kinds of sign that are surely not in the picture."""

    def __post_init__(self) -> None:
        if self.words is None and self.signs is None and self.text is None and not self.absent:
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


class Stretch(Struct, frozen=True):
    """The limit from a frame on. None is a limit that no sign in the clip tells."""

    from_frame: Annotated[int, Meta(ge=0)]
    limit: Speed | None

    def __post_init__(self) -> None:
        force_setattr(self, "limit", self.limit and _speed(self.limit))


class ClipLabel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`legible`, `marginal` and `limits` describe the whole clip, and `frames` each judged frame."""

    format: Literal[1] = 1
    video: str = ""
    draft: bool = False
    region: str | None = None
    complete: bool = True
    captions_below_y: float = float("inf")
    legible: list[str] | None = None
    marginal: list[str] = []
    limits: list[Speed] = []
    kinds: list[str] | None = None
    """Which of stop, yield, no entry and end of limit are passed."""
    in_force: list[Stretch] = []
    slack_frames: Annotated[int, Meta(ge=0)] = 15
    """Either side of a change in `in_force`, both limits are right."""
    after: list[Speed | None] = []
    """For a case: the limit that should be in force at its end, and then the others that are safe."""
    allowed: list[Speed] | None = None
    frames: list[FrameLabel] = []

    def __post_init__(self) -> None:
        if self.legible is None and not (self.frames or self.after or self.in_force):
            raise ValueError("a clip's label needs `legible` or `frames`, or else `after` or `in_force`")
        if self.after and self.allowed is None:
            raise ValueError("a case needs `allowed` as well as `after`")
        self.after[:] = [speed and _speed(speed) for speed in self.after]
        for speeds in filter(None, (self.limits, self.allowed)):
            speeds[:] = map(_speed, speeds)
        self.in_force.sort(key=lambda stretch: stretch.from_frame)
        if len({label.frame for label in self.frames}) < len(self.frames):
            raise ValueError("a frame is listed twice")


def _each_has_its_own_track(marks: Sequence[Marked]) -> bool:
    tracks = [mark.track for mark in marks if not mark.ignore]
    return len(set(tracks) - {None}) == len(tracks)
