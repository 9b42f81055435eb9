"""What a recording says that the vehicle was told at a moment, and the signs behind it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from edge_app.camera.feed import supplied_shots
from edge_app.camera.playback import play_between
from edge_app.config import CameraConfig, LimitConfig
from edge_app.messages import CameraState, FrameMessage, HealthMessage, LimitMessage, PixelBox, SignMessage
from edge_app.picture import Picture
from edge_app.recording.format import EVENTS
from edge_app.recording.lead_in import LIMITS, memory_at
from edge_app.recording.moments import gist
from edge_app.recording.reading import Logged
from edge_app.recording.timeline import SECOND_NS, Timeline
from edge_app.signs.limit import InForce, Posted, Posting

_SIGNS, _FRAMES, _HEALTH = (EVENTS + kind.topic for kind in (SignMessage, FrameMessage, HealthMessage))
_LIMIT_LASTS_NS = 2 * SECOND_NS
"""Subscribers are told to trust one for no longer."""
_IN_VIEW_NS = 30 * SECOND_NS
"""How far from the time that it took effect a sign's events are looked for."""
_BEST_VIEW_NS = 200_000_000
"""So long before it is last seen, a sign is near, but not yet cut off by the edge of the picture."""
_NEAR_NS = 2 * SECOND_NS
_SAME_MOMENT_NS = 500_000_000


class Grounds(NamedTuple):
    """The signs that a rule went by, if any, and when they were last seen or it acted."""

    signs: tuple[Posted, ...]
    unix_ns: int


class SignView(NamedTuple):
    picture: Picture
    frame: int
    unix_ns: int
    boxes: list[PixelBox]


class Told(NamedTuple):
    """A limit, from `unix_ns` on. `events` has the last `sign` message of each of its signs that was announced."""

    unix_ns: int
    limit: LimitMessage
    grounds: Grounds | None
    events: list[SignMessage]
    camera: CameraState | None


def _as_posted(posting: Posting) -> Posted:
    return Posted(
        "limit",
        posting.value,
        posting.unit,
        posting.conditions,
        sign=posting.source.sign,
        kind="speed_limit",
        wordings=posting.wordings,
    )


def _grounds(limit: LimitMessage, state: InForce, unix_ns: int) -> Grounds | None:
    to_unix_ns, cause = unix_ns - (limit.time_ns or 0), state.cause
    if cause and cause.time_ns is not None and cause.rule == limit.rule and (cause.signs or limit.value is None):
        return Grounds(cause.signs, cause.time_ns + to_unix_ns)
    if limit.rule == "conditional_limit" and limit.value is None and state.conditional:
        return Grounds(tuple(map(_as_posted, state.conditional)), state.conditional[-1].source.seen_ns + to_unix_ns)
    if limit.age_s is None:
        return None
    postings = filter(None, (*state.conditional, state.posted, state.zone))
    signs = tuple(_as_posted(posting) for posting in postings if posting.source.sign == limit.sign)
    return Grounds(signs, unix_ns - round(limit.age_s * SECOND_NS))


def _events(timeline: Timeline, limit: LimitMessage, grounds: Grounds) -> list[SignMessage]:
    ids = {limit.sign, *(sign.sign for sign in grounds.signs)}
    near = timeline.logged([_SIGNS], grounds.unix_ns - _IN_VIEW_NS, grounds.unix_ns + _IN_VIEW_NS, limit.run)
    events = (logged.read_as(SignMessage) for logged in near)
    return list({event.id: event for event in events if event.id in ids}.values())


def _told(timeline: Timeline, logged: Logged, from_ns: int) -> Told:
    limit = logged.read_as(LimitMessage)
    memory = memory_at(timeline, logged.unix_ns, limit.run, LimitConfig())
    grounds = _grounds(limit, memory.state if memory else InForce(), logged.unix_ns)
    health = timeline.latest([_HEALTH], logged.unix_ns, _LIMIT_LASTS_NS, limit.run)
    return Told(
        unix_ns=max(logged.unix_ns, from_ns),
        limit=limit,
        grounds=grounds,
        events=_events(timeline, limit, grounds) if grounds else [],
        camera=health.read_as(HealthMessage).camera.state if health else None,
    )


def _news(logged: Logged) -> object:
    limit = logged.read_as(LimitMessage)
    return gist(limit), limit.sign, limit.rule, limit.run


def told_between(timeline: Timeline, from_ns: int, to_ns: int) -> Iterator[Told]:
    """The limit that stood at `from_ns`, and each that took its place before `to_ns`."""
    standing = timeline.latest([LIMITS], from_ns, _LIMIT_LASTS_NS)
    later = timeline.logged([LIMITS], from_ns + 1, max(to_ns, from_ns + 1))
    for _, repeats in itertools.groupby(itertools.chain([standing] if standing else [], later), _news):
        yield _told(timeline, next(repeats), from_ns)


def _answers_showing(timeline: Timeline, told: Told, until_ns: int) -> Iterator[tuple[int, int, list[PixelBox]]]:
    """The time of each answer that has one of its signs, with its frame and their boxes."""
    tracks = {event.track for event in told.events}
    for logged in timeline.logged([_FRAMES], until_ns - _NEAR_NS, until_ns + _SAME_MOMENT_NS, told.limit.run):
        answer = logged.read_as(FrameMessage)
        if boxes := [sign.box for sign in answer.signs if sign.track in tracks]:
            yield logged.unix_ns, answer.frame, boxes


def view_of(timeline: Timeline, told: Told) -> SignView | None:
    """The frame that shows its signs best, or the road as its rule acted. None if that picture was not kept."""
    best_ns = (told.grounds.unix_ns if told.grounds else told.unix_ns) - _BEST_VIEW_NS
    answers = _answers_showing(timeline, told, best_ns)
    at_ns, frame, boxes = min(answers, key=lambda answer: abs(answer[0] - best_ns), default=(best_ns, None, []))
    from_ns = at_ns if frame is None else at_ns - _SAME_MOMENT_NS  # a picture is older than its answer
    for shot in supplied_shots(play_between(timeline, from_ns, at_ns + _SAME_MOMENT_NS), CameraConfig()):
        is_boxed = shot.recorded.frame == frame
        if is_boxed or shot.recorded.unix_ns >= at_ns:
            return SignView(shot.picture, shot.recorded.frame, shot.recorded.unix_ns, boxes if is_boxed else [])
    return None
