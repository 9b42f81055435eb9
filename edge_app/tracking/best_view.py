"""The moment at which a sign was largest, and still whole in the picture."""

from __future__ import annotations

from typing import NamedTuple

from edge_app.geometry import Box, area, around, carried, centre, covered, grow
from edge_app.picture import Size
from edge_app.tracking.track import Track

_EDGE_MARGIN = 0.1
"""Of the sign's height."""
_CUT_POWER = 30
"""Being cut by a tenth costs as much as being a fifth of the size."""


class Shown(NamedTuple):
    worth: float
    time_ns: int
    box: Box


def _as_square(box: Box) -> Box:
    side = box[2] + box[3]
    return around(*centre(box), side, side)


def _worth(box: Box, size: Size) -> float:
    margin = _EDGE_MARGIN * box[3]
    return area(box) * covered(grow(box, margin, margin), (0, 0, *size)) ** _CUT_POWER


def best_view(box: Box, anchor: Track, size: Size) -> Shown:
    """`box` is the sign now. The detections of `anchor`, which is part of it, say where it was before."""
    now, is_the_anchor = _as_square(anchor.motion.box), box == anchor.motion.box
    earlier = ((ns, then if is_the_anchor else carried(box, now, _as_square(then))) for ns, then in anchor.detections)
    return max(Shown(_worth(then, size), time_ns, then) for time_ns, then in earlier)
