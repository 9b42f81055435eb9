"""Turns what the camera and the vehicle report into events for the limit in force, and that into a message."""

from __future__ import annotations

from datetime import datetime, timedelta

from msgspec import Struct, field
from msgspec.structs import replace

from edge_app.config import Config, LimitConfig, VehicleConfig
from edge_app.messages import LimitMessage
from edge_app.recording.format import Checkpoint
from edge_app.signs.binding import Binder
from edge_app.signs.conditions import UNCERTAIN
from edge_app.signs.law import Situation, load_laws
from edge_app.signs.limit import Entered, InForce, Lost, Posted, after, rule_behind
from edge_app.signs.odometer import LastFix, Moment, advanced
from edge_app.signs.overspeed import Overspeed
from edge_app.signs.restart import Memory
from edge_app.signs.roadside import Roadside
from edge_app.signs.rules import load_rules
from edge_app.stages.blindness import Sight
from edge_app.stages.topics import Hints
from edge_app.tracking.turns import Steering

_EPOCH = datetime(1970, 1, 1)


def load_binder(config: Config) -> Binder:
    return Binder(load_laws(config.signs.law), load_rules(config.signs.rules), config.limit)


def _situation(vehicle: VehicleConfig, hints: Hints) -> Situation:
    return Situation(
        vehicle=vehicle.kind or "car",
        mass_t=vehicle.permitted_mass_t,
        trailer=vehicle.trailer if hints.trailer is None else hints.trailer,
        subregion=vehicle.subregion and vehicle.subregion.upper(),
        local=None if hints.local_s is None else _EPOCH + timedelta(seconds=hints.local_s),
        wet=hints.wet,
        night=hints.night,
    )


def _blind_pace(before: Moment, now: Moment, config: LimitConfig) -> float:
    """`max_blind_m` of road counts as `max_blind_s` of time."""
    counted_s = (now.metres - before.metres) * config.max_blind_s / config.max_blind_m
    return (counted_s + now.unmeasured_s - before.unmeasured_s) * 1e9 / (now.time_ns - before.time_ns)


def _is_doubtful(sign: Posted) -> bool:
    return sign.says == "unread" or not sign.is_ours or not UNCERTAIN.isdisjoint(sign.conditions)


class Journey(Struct):
    roadside: Roadside = field(default_factory=Roadside)
    sight: Sight = field(default_factory=Sight)
    overspeed: Overspeed = field(default_factory=Overspeed)
    now: Moment = Moment()
    fix: LastFix | None = None
    state: InForce = InForce()
    may_be_turning: bool = False

    @property
    def memory(self) -> Memory:
        return Memory(self.state, self.now, self.fix)

    @property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.memory, is_settled=not self.roadside.posts)

    @property
    def doubt_seen_ns(self) -> int | None:
        """When a sign was last seen that is unread, may be another road's, or has a plaque that is not understood."""
        doubtful = (post for post in self.roadside.posts if (sign := post.posted) and _is_doubtful(sign))
        return max((post.sighting.seen_ns for post in doubtful), default=None)

    def begin(self, now_ns: int, memory: Memory | None) -> None:
        self.now = Moment(now_ns)
        if memory:
            self.roadside.behind, self.now, self.fix = memory.state, memory.at, memory.fix

    def steer(self, steering: Steering) -> None:
        self.may_be_turning = steering != "ahead"
        if steering == "turned":
            self.roadside.lose(Lost("turned"), self.now)

    def travel(self, hints: Hints, now_ns: int, config: Config) -> None:
        before, self.now = self.now, advanced(self.now, now_ns, hints.speed_mps, config.limit)
        if now_ns > before.time_ns:
            self.sight.travel(now_ns, _blind_pace(before, self.now, config.limit))
        if hints.position:
            if self.fix and not self.fix.is_within_reach(hints.position, self.now):
                self.roadside.lose(Lost("moved"), self.now)
            self.fix = LastFix(hints.position, self.now)
        country, known = config.region or hints.country, self.roadside.behind.country
        if country and known is None:
            self.roadside.behind = after(self.roadside.behind, Entered(country))
        elif country and country != known:
            self.roadside.lose(Entered(country), self.now)

    def limit(self, hints: Hints, now_ns: int, config: Config, binder: Binder) -> LimitMessage:
        self.travel(hints, now_ns, config)
        if self.sight.may_have_missed_a_sign(now_ns, int(config.limit.max_blind_s * 1e9)):
            self.roadside.lose(Lost("blind"), self.now)
        self.state = self.roadside.limit(self.now, self.may_be_turning)
        limit = binder.message(self.state, _situation(config.vehicle, hints), self.now)
        return replace(
            limit,
            rule=rule_behind(self.state, limit),
            blind=self.sight.is_blind(now_ns),
            overspeed=self.overspeed.update(limit, hints.speed_mps, config.vehicle.overspeed_tolerance_kmh, now_ns),
            speed_mps=None if hints.speed_mps is None else round(hints.speed_mps, 2),
        )
