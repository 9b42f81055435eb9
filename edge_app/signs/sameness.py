"""When two readings are of the same sign."""

from __future__ import annotations

from typing import Protocol

from edge_app.messages import SignKind, Unit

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


def gist(sign: Reading) -> tuple[object, ...]:
    """What a sign says, its conditions apart."""
    wording = None if sign.kind.startswith(_WORDLESS_KINDS) else (sign.text or "").split()
    return sign.kind, sign.value, sign.unit, wording
