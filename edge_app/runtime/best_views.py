"""Keeps each sign's best picture during a replay, since the ring has lost it by the time the sign is passed."""

from __future__ import annotations

from collections.abc import Sequence

from edge_app.geometry import clip, grow
from edge_app.memory.ring import FrameRing
from edge_app.messages import SignMessage, View
from edge_app.picture import Picture

_MARGIN_SIDES = 0.2
"""Of the box's shorter side, all round."""


def _best(sign: SignMessage) -> View:
    return sign.best_view or View(sign.frame, sign.box)


class BestViews:
    def __init__(self, ring: FrameRing) -> None:
        self._ring = ring
        self._kept: dict[View, Picture | None] = {}

    def keep(self, signs: Sequence[SignMessage]) -> None:
        """Forgets all others. A view that the ring had lost before it was named gives way to the present one."""
        self._kept = {
            _best(sign): self.picture(sign) or self._cut(_best(sign)) or self._cut(View(sign.frame, sign.box))
            for sign in signs
        }

    def picture(self, sign: SignMessage) -> Picture | None:
        return self._kept.get(_best(sign))

    def _cut(self, view: View) -> Picture | None:
        ref = self._ring.find(view.frame)
        if ref is None:
            return None
        margin = _MARGIN_SIDES * min(view.box[2:])
        x, y, width, height = (2 * round(each / 2) for each in clip(grow(view.box, margin, margin), ref.size))
        size = max(width, 2), max(height, 2)
        return self._ring.view(ref).patch((x, y, *size), size)
