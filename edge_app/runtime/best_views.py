"""Keeps each sign's best picture during a replay, since the ring has lost it by the time the sign is passed."""

from __future__ import annotations

from collections.abc import Sequence

from edge_app.geometry import clip, grow
from edge_app.memory.ring import FrameRing
from edge_app.messages import SignMessage, View
from edge_app.picture import Picture

_MARGIN_SIDES = 0.2
"""Of the box's shorter side, all round."""


class BestViews:
    def __init__(self, ring: FrameRing) -> None:
        self._ring = ring
        self._kept: dict[int, tuple[View, Picture]] = {}

    def keep(self, signs: Sequence[SignMessage]) -> None:
        """Forgets all others."""
        self._kept = {sign.id: self._kept[sign.id] for sign in signs if sign.id in self._kept}
        for sign in signs:
            view = sign.best_view or View(sign.frame, sign.box)
            is_new = sign.id not in self._kept or self._kept[sign.id][0] != view
            if is_new and (picture := self._cut(view)):
                self._kept[sign.id] = view, picture

    def picture(self, identity: int) -> Picture | None:
        """None if its frame had left the ring before the tracker named it."""
        return self._kept[identity][1] if identity in self._kept else None

    def _cut(self, view: View) -> Picture | None:
        ref = self._ring.find(view.frame)
        if ref is None:
            return None
        margin = _MARGIN_SIDES * min(view.box[2:])
        x, y, width, height = (2 * round(each / 2) for each in clip(grow(view.box, margin, margin), ref.size))
        size = max(width, 2), max(height, 2)
        return self._ring.view(ref).patch((x, y, *size), size)
