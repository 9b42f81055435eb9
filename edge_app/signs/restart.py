"""What is in force, as it is carried across an ignition cycle."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from edge_app.signs.limit import InForce, Posting, Source
from edge_app.signs.odometer import LastFix, Moment


class Memory(Struct, frozen=True):
    state: InForce
    at: Moment
    fix: LastFix | None = None

    def resumed(self, now_ns: int, off_s: float) -> Memory:
        """On this run's clock. Time switched off adds to each sign's age, but wears nothing out."""
        shift_ns = now_ns - int(off_s * 1e9) - self.at.time_ns

        def source(old: Source) -> Source:
            return replace(old, sign=None, seen_ns=old.seen_ns + shift_ns, remembered=True)

        def posting(old: Posting) -> Posting:
            return replace(old, source=source(old.source))

        state = self.state
        state = replace(
            state,
            posted=state.posted and posting(state.posted),
            home_zone=state.home_zone and source(state.home_zone),
            zone=state.zone and posting(state.zone),
            on_town_sign=state.on_town_sign and posting(state.on_town_sign),
            road=state.road and replace(state.road, source=source(state.road.source)),
            conditional=tuple(map(posting, state.conditional)),
        )
        return Memory(state, replace(self.at, time_ns=now_ns, speed_mps=None), self.fix)
