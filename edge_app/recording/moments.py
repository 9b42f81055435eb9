"""Which moments of a drive matter: each change of the limit, each doubtful sign, and each mark."""

from __future__ import annotations

from edge_app.config import RecordingConfig
from edge_app.messages import LimitMessage
from edge_app.recording.format import KeptMoment

_JUST_PASSED_S = 5.0
"""A sign that was hidden takes effect up to this long after it was last seen."""
_DOUBT_STEP_NS = 500_000_000
"""A doubt that lasts is noted once in so long."""


def gist(limit: LimitMessage) -> tuple[object, ...]:
    """What a driver would call a change if it differed."""
    return limit.value, limit.unit, limit.reason, limit.conditional


class MomentFinder:
    def __init__(self, config: RecordingConfig) -> None:
        self._before_ns, self._after_ns = int(config.before_s * 1e9), int(config.after_s * 1e9)
        self._mark_before_ns = int(config.mark_before_s * 1e9)
        self._limit = gist(LimitMessage(state="unknown", reason="no_sign_yet"))
        self._doubt_until_ns = 0

    def of_limit(self, limit: LimitMessage, time_ns: int) -> KeptMoment | None:
        before, self._limit = self._limit, gist(limit)
        if before == self._limit:
            return None
        sign_age_s = limit.age_s if limit.age_s and limit.age_s <= _JUST_PASSED_S else 0
        return KeptMoment("limit", time_ns, time_ns - int(sign_age_s * 1e9) - self._before_ns, time_ns + self._after_ns)

    def of_doubt(self, seen_ns: int) -> KeptMoment | None:
        if seen_ns <= self._doubt_until_ns:
            return None
        self._doubt_until_ns = seen_ns + _DOUBT_STEP_NS
        return KeptMoment("doubt", seen_ns, seen_ns - self._before_ns, self._doubt_until_ns + self._after_ns)

    def of_mark(self, note: str, time_ns: int) -> KeptMoment:
        return KeptMoment("mark", time_ns, time_ns - self._mark_before_ns, time_ns + self._after_ns, note)
