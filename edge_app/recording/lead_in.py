"""Where a replay begins if it is to show a moment in mid-drive, and what was in force there."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from edge_app.config import LimitConfig
from edge_app.messages import LimitMessage
from edge_app.recording.format import CHECKPOINTS, EVENTS, Checkpoint
from edge_app.recording.reading import Logged, opening_of
from edge_app.recording.timeline import PICTURES, SECOND_NS, Timeline
from edge_app.signs.limit import InForce, Posting, Source
from edge_app.signs.odometer import Moment
from edge_app.signs.restart import Memory

LIMITS = EVENTS + LimitMessage.topic
_WARM_UP_NS = SECOND_NS
"""Time for the tracker to confirm what is in view."""
_BLIND_WARM_UP_NS = 4 * SECOND_NS
"""Without checkpoints, nothing says whether a sign was being passed."""
_LONGEST_LEAD_NS = 30 * SECOND_NS
_GAP_NS = 2 * SECOND_NS
"""The limit is stored at least each second, and pictures more often."""


class LeadIn(NamedTuple):
    start_ns: int
    memory: Memory | None


def _memory_of(limit: LimitMessage, config: LimitConfig) -> Memory:
    """As much of the state as a `limit` message tells."""
    if limit.value is None:
        return Memory(InForce(reason=limit.reason or "no_sign_yet", country=limit.country), Moment())
    life = 1.0 if limit.expires_in_s is None else limit.expires_in_s / config.max_age_s
    source = Source(None, -int((limit.age_s or 0) * SECOND_NS), life, remembered=limit.state == "remembered")
    posted = Posting(value=limit.value, unit=limit.unit, source=source)
    return Memory(InForce(reason=None, posted=posted, country=limit.country), Moment())


def memory_at(timeline: Timeline, at_ns: int, run: str, config: LimitConfig) -> Memory | None:
    """From the checkpoint then, or from the limit in a recording that has none."""
    for topic in (CHECKPOINTS, LIMITS):
        just_after = timeline.logged([topic], at_ns, at_ns + _GAP_NS, run)  # if the recording begins there
        if found := timeline.latest([topic], at_ns, _GAP_NS, run) or next(just_after, None):
            is_whole = topic == CHECKPOINTS
            return found.read_as(Checkpoint).memory if is_whole else _memory_of(found.read_as(LimitMessage), config)
    return None


def lead_in(timeline: Timeline, picture: Logged, config: LimitConfig) -> LeadIn:
    """It begins before any sign that was then being passed, which it could otherwise miss, but after any gap."""
    run, shown_ns = opening_of(picture.file).run, picture.unix_ns
    settled = timeline.latest(
        [CHECKPOINTS], shown_ns - _WARM_UP_NS, _LONGEST_LEAD_NS, run, lambda found: found.read_as(Checkpoint).is_settled
    )
    from_ns = settled.unix_ns if settled else shown_ns - _BLIND_WARM_UP_NS
    times = [logged.unix_ns for logged in timeline.logged(PICTURES, from_ns, shown_ns + 1, run)]
    start_ns = max([times[0], *(later for earlier, later in itertools.pairwise(times) if later - earlier > _GAP_NS)])
    return LeadIn(start_ns, memory_at(timeline, start_ns, run, config))
