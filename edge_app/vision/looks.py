"""Closer looks: small parts of the full-resolution frame, scaled to where the ROI net is sharpest."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct

from edge_app.geometry import Box, area, grow, shared_area, union

LEGIBLE_WORD_PX, LEGIBLE_SIGN_PX = 5.0, 15.0
CLOSE_WORD_PX, CLOSE_SIGN_PX = 23.0, 92.0
_FRAMED_SIGN_PX = 63.0
_MAX_CLOSE_INPUT_PX = 512


class Look(Struct, frozen=True):
    """A part of the frame, and the net input pixels to spend on each of its pixels."""

    box: Box
    zoom: float

    @property
    def pixels(self) -> float:
        return area(self.box) * self.zoom**2


def look_at_word(box: Box) -> Look:
    return Look(grow(box, 1.6 * box[3], 1.1 * box[3]), CLOSE_WORD_PX / box[3])


def look_at_sign(box: Box) -> Look:
    """Includes the room above and below where plaques hang."""
    return Look(grow(box, 0.25 * box[2], 0.6 * box[2]), CLOSE_SIGN_PX / box[2])


def frame_sign(box: Box) -> Look:
    """Too coarse for small print, but the size at which the net boxes a sign best."""
    return Look(grow(box, 0.25 * box[2], 0.25 * box[3]), _FRAMED_SIGN_PX / max(box[2:]))


def join_looks(looks: Iterable[Look]) -> list[Look]:
    """Overlapping looks at a similar zoom become one, which takes the place of the earlier."""
    joined: list[Look] = []
    for look in looks:
        for index, other in enumerate(joined):
            if shared_area(look.box, other.box) and 0.55 < look.zoom / other.zoom < 1.8:
                both = Look(union((look.box, other.box)), other.zoom)
                if max(both.box[2:]) * both.zoom <= _MAX_CLOSE_INPUT_PX:
                    joined[index] = both
                    break
        else:
            joined.append(look)
    return joined
