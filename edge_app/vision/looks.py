"""Closer looks: small parts of the full-resolution frame, scaled to where the ROI net is sharpest."""

from __future__ import annotations

import math
from collections.abc import Iterable

from msgspec import Struct

from edge_app.geometry import Box, area, around, centre, grow, shared_area, union

LEGIBLE_WORD_PX, LEGIBLE_SIGN_PX = 5.0, 15.0
CLOSE_WORD_PX, CLOSE_SIGN_PX = 23.0, 92.0
_FRAMED_SIGN_PX = 63.0
_PRINT_MARGIN = 0.25
_NUMBER_WIDTHS, _NUMBER_HEIGHT = {1: 0.3, 2: 0.56, 3: 0.66}, 0.42
"""As shares of the disc, by the count of digits."""
_MAX_CLOSE_INPUT_PX = 512


class Look(Struct, frozen=True):
    """A part of the frame, and the net input pixels to spend on each of its pixels.

    `face` is where the tracker believes a limit's face to be. It is named again even if the ROI net misses it.
    """

    box: Box
    zoom: float
    face: Box | None = None

    @property
    def pixels(self) -> float:
        return area(self.box) * self.zoom**2


def look_at_word(box: Box) -> Look:
    return Look(grow(box, 1.6 * box[3], 1.1 * box[3]), CLOSE_WORD_PX / box[3])


def look_at_sign(box: Box) -> Look:
    """Includes the room above and below where plaques hang."""
    return Look(grow(box, 0.25 * box[2], 0.6 * box[2]), CLOSE_SIGN_PX / box[2])


def look_at_print(box: Box, face: Box) -> Look:
    margin = _PRINT_MARGIN * face[2]
    return Look(grow(box, margin, margin), CLOSE_SIGN_PX / face[2])


def look_within(box: Box, zoom: float, pixels: float, longest_side: float) -> Look:
    """At `zoom`, or as near as these limits allow."""
    return Look(box, min(zoom, math.sqrt(pixels / max(area(box), 1)), longest_side / max(*box[2:], 1)))


def number_on_disc(face: Box, number: int) -> Box:
    """Where a disc's number usually is. The ROI net often misses a lone digit."""
    return around(*centre(face), _NUMBER_WIDTHS[len(str(number))] * face[2], _NUMBER_HEIGHT * face[3])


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
