"""Logic on answers that may not be known, which None stands for."""

from __future__ import annotations

from collections.abc import Collection


def any_holds(answers: Collection[bool | None]) -> bool | None:
    if True in answers:
        return True
    return None if None in answers else False
