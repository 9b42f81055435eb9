"""When two readings are of the same sign."""

from __future__ import annotations

from typing import Protocol

from edge_app.messages import SIGN_KINDS, SignKind, Unit

LETTERING_KINDS = ("detour", "road_work", "exit", "guide", "street_name", "parking", "route", "text")
"""These order nothing, so those on one post are one sign. It has the earliest of their kinds."""
_WORDLESS_KINDS = ("speed", "stop", "yield", "no_entry")
"""These mean the same however much of their legend was read."""


class Reading(Protocol):
    @property
    def kind(self) -> SignKind: ...
    @property
    def value(self) -> int | None: ...
    @property
    def unit(self) -> Unit | None: ...
    @property
    def text(self) -> str | None: ...


def is_lettering(kind: SignKind) -> bool:
    """Users' own kinds are, too."""
    return kind in LETTERING_KINDS or kind not in SIGN_KINDS


def gist(sign: Reading) -> tuple[object, ...]:
    """What a sign says, its conditions apart."""
    wording = None if sign.kind.startswith(_WORDLESS_KINDS) else (sign.text or "").split()
    return sign.kind, sign.value, sign.unit, wording
