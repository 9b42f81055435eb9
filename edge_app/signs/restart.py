"""What is in force, as it is carried across an ignition cycle or into a replay."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from edge_app.signs.limit import Cause, InForce, Posting, Source
from edge_app.signs.odometer import LastFix, Moment


class Memory(Struct, frozen=True):
    state: InForce
    at: Moment
    fix: LastFix | None = None

    def resumed(self, now_ns: int, off_s: float) -> Memory:
        """On this run's clock. Time switched off adds to each sign's age, but wears nothing out."""
        return self._shifted(now_ns, now_ns - int(off_s * 1e9) - self.at.time_ns, is_restart=True)

    def continued(self, now_ns: int) -> Memory:
        """On the clock of a replay that begins in mid-drive."""
        return self._shifted(now_ns, now_ns - self.at.time_ns, is_restart=False)

    def _shifted(self, now_ns: int, shift_ns: int, is_restart: bool) -> Memory:
        """The ids of signs are dropped, since they begin anew."""

        def source(old: Source) -> Source:
            return replace(old, sign=None, seen_ns=old.seen_ns + shift_ns, remembered=old.remembered or is_restart)

        def posting(old: Posting) -> Posting:
            return replace(old, source=source(old.source))

        def cause(old: Cause) -> Cause:
            signs = tuple(replace(sign, sign=None) for sign in old.signs)
            return Cause(old.rule, None if old.time_ns is None else old.time_ns + shift_ns, signs)

        state = self.state
        state = replace(
            state,
            posted=state.posted and posting(state.posted),
            home_zone=state.home_zone and source(state.home_zone),
            zone=state.zone and posting(state.zone),
            on_town_sign=state.on_town_sign and posting(state.on_town_sign),
            road=state.road and replace(state.road, source=source(state.road.source)),
            conditional=tuple(map(posting, state.conditional)),
            cause=state.cause and cause(state.cause),
        )
        return Memory(state, replace(self.at, time_ns=now_ns, speed_mps=None), self.fix)
