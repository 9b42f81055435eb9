"""The recent signs: one card for each, in the order that they came into view."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field

from edge_app.messages import LimitMessage, SignMessage, View
from edge_app.view.crops import Crop, Crops

MOST_ROAD_SIGNS, MOST_LETTERING = 24, 6
"""Counted apart, so that a street of shops pushes out no road sign."""


@dataclass(frozen=True)
class Card:
    """`seen_s` is on this machine's monotonic clock. `version` is new with each change, and never comes again."""

    sign: SignMessage
    seen_s: float
    tracks: frozenset[int]
    crop: Crop | None
    version: str = field(default_factory=lambda: secrets.token_urlsafe(4))


def key_of(run: str, sign_id: int | None) -> str:
    return f"{run[:8]}-{sign_id}"


class Cards:
    def __init__(self) -> None:
        self.newest_first: dict[str, Card] = {}
        self.behind_the_limit: str | None = None
        """The key of the sign that set the limit in force. Its card stays however old it is."""

    def note_limit(self, limit: LimitMessage) -> None:
        self.behind_the_limit = None if limit.sign is None else key_of(limit.run, limit.sign)

    def note_sign(self, sign: SignMessage, seen_s: float, crops: Crops) -> None:
        key = key_of(sign.run, sign.id)
        before = self.newest_first.get(key)
        tracks = frozenset([sign.track, *(before.tracks if before else ())])
        crop = crops.nearest(sign.best_view or View(sign.frame, sign.box), tracks) or (before.crop if before else None)
        cards = self.newest_first | {key: Card(sign, seen_s, tracks, crop)}
        cards = dict(sorted(cards.items(), key=lambda item: (item[1].seen_s, item[1].sign.id), reverse=True))
        for is_lettering, most in ((False, MOST_ROAD_SIGNS), (True, MOST_LETTERING)):
            alike = [key for key, card in cards.items() if (card.sign.kind == "text") == is_lettering]
            for old in set(alike[most:]) - {self.behind_the_limit}:
                del cards[old]
        self.newest_first = cards  # whole, as other threads are reading it
