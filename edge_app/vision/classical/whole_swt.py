"""The stroke width transform over the whole frame, at several scales."""

from __future__ import annotations

from collections.abc import Iterator

from edge_app.picture import Picture
from edge_app.vision.classical.candidates import Segmenter
from edge_app.vision.letters import Pieces, find_pieces
from edge_app.vision.swt import find_edges, stroke_widths

_EDGE_STRENGTH = 50.0
_LONGEST_STROKE_PX = 20.0
"""Short rays are cheap, and a thicker stroke is found at a smaller scale."""


def _pieces(picture: Picture) -> Iterator[Pieces]:
    edges = find_edges(picture.luma, _EDGE_STRENGTH)
    for dark in (True, False):
        yield find_pieces(stroke_widths(edges, dark, _LONGEST_STROKE_PX), picture.luma, picture.chroma)


SWT = Segmenter(_pieces, scale_step=0.707)
