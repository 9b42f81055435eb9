"""The tracks that bear on the limit, whether or not they could be read or were ever confirmed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from edge_app.geometry import covered, grow, mostly_in, union
from edge_app.messages import UNREAD_PLAQUE, Sign
from edge_app.picture import Size
from edge_app.signs.limit import Posted
from edge_app.signs.meaning import MAY_BE_A_LIMIT
from edge_app.signs.roadside import Sighting
from edge_app.tracking.course import ON_A_VEHICLE
from edge_app.tracking.track import Track
from edge_app.tracking.votes import SignRecord
from edge_app.vision.faces import PLACE_FACES, Face

ENDING_KINDS = (
    "speed_limit_end", "town_entry", "town_exit", "home_zone", "home_zone_end", "motorway", "motorway_end",
)  # fmt: skip
_LEAST_UNREAD_PX = 20.0
"""Smaller things are too often lamps. A sign on our road grows well past this."""
_SURE_AT_A_GLIMPSE = 0.9
_IN_THE_PICTURE, _EDGE_WIDTHS, _SAME_SPOT = 0.97, 0.2, 0.4
_SAME_SIZE_RATIO, _BESIDE_SIZES = 1.5, 3.0
_NOTHING_MORE_TO_SEE_PX, _UPON_IT_NS = 72.0, 600_000_000
"""A plain limit this large and this near need not wait for the edge of a wide lens."""


class Followed(NamedTuple):
    """A published sign. The first of `tracks` is its face, or else its number: the part that says where it is going."""

    sign: Sign
    wordings: list[str]
    tracks: list[Track]


def _posted(followed: Followed) -> Posted | None:
    sign, record = followed.sign, followed.tracks[0].record
    printed = Posted("end", kind=sign.kind, wordings=(*(sign.text or "").upper().splitlines(), *followed.wordings))
    if sign.kind in ENDING_KINDS:
        return replace(printed, conditions=tuple(sign.conditions))
    if sign.kind != "speed_limit":
        return None
    was_cut_off = isinstance(record, SignRecord) and not record.post.was_seen_whole
    conditions = sign.conditions or ([UNREAD_PLAQUE] if was_cut_off else [])
    return replace(printed, says="limit", value=sign.value, unit=sign.unit, conditions=tuple(conditions))


def _is_a_glimpse_of_a_limit(track: Track) -> bool:
    """A slow camera may get one look at a sign, and a smeared one may leave the looks at odds."""
    if not isinstance(track.record, SignRecord) or track.part_of_a_speed_sign:
        return False
    least = MAY_BE_A_LIMIT if track.confirmed else _SURE_AT_A_GLIMPSE
    return track.record.voted.limit_belief > least and not track.was_refuted


def _still_looks_like_an_end(track: Track, before: Sighting | None) -> bool:
    """One misread word, or one look that takes the paper for another colour, must not make such a sign harmless."""
    if before is None or before.posted is None or not isinstance(track.record, SignRecord):
        return False
    voted = track.record.voted
    return voted.face in (*PLACE_FACES, Face.LIMIT_END) and voted.face_confidence > _SURE_AT_A_GLIMPSE


def _on_a_vehicle(track: Track) -> float:
    return track.record.voted.on_a_vehicle if isinstance(track.record, SignRecord) else 0.0


def _is_beside(track: Track, sticker: Track) -> bool:
    """The disc at the end of a lorry's row has too little of the lorry around it to tell by itself."""
    own, other = track.motion, sticker.motion
    is_as_large = 1 / _SAME_SIZE_RATIO < own.height / other.height < _SAME_SIZE_RATIO
    return is_as_large and math.dist((own.x, own.y), (other.x, other.y)) < _BESIDE_SIZES * own.height


def _was_a_false_alarm(track: Track, sighting: Sighting) -> bool:
    """Of a lost track: the looks that failed to find it have left too little of what never was read."""
    is_unread = sighting.posted is not None and sighting.posted.says == "unread"
    is_a_bare_face = isinstance(track.record, SignRecord) and not track.bore_a_number
    return is_unread and is_a_bare_face and not _is_a_glimpse_of_a_limit(track)


def _has_left_as_read(track: Track, sighting: Sighting, size: Size) -> bool:
    was_read = sighting.posted is not None and sighting.posted.says != "unread"
    return was_read and covered(track.motion.box, (0, 0, *size)) < _IN_THE_PICTURE


def _is_the_rest_of(track: Track, leaving: Track, size: Size) -> bool:
    """At a crawl, what the frame's edge leaves of a sign that was read is found anew. It adds no doubt."""
    (born_ns, born), (_, last) = track.detections[0], leaving.detections[-1]
    is_at_the_edge = covered(grow(born, _EDGE_WIDTHS * born[2], 0), (0, 0, *size)) < _IN_THE_PICTURE
    return born_ns >= leaving.detected_ns and is_at_the_edge and covered(born, last) > _SAME_SPOT


def _view(track: Track, sighting: Sighting, size: Size) -> Literal["in_view", "leaving", "hidden"]:
    is_at_the_edge = covered(track.motion.box, (0, 0, *size)) < _IN_THE_PICTURE
    is_plain = sighting.posted is not None and sighting.posted.says == "limit" and not sighting.posted.conditions
    is_upon_it = sighting.size_px >= _NOTHING_MORE_TO_SEE_PX and sighting.pass_ns - sighting.seen_ns < _UPON_IT_NS
    if track.course.is_approaching and (is_at_the_edge or (is_plain and is_upon_it)):
        return "leaving"
    return "in_view" if track.lost_ns is None else "hidden"


class LimitWatch:
    def __init__(self) -> None:
        self._sightings: dict[Track, Sighting] = {}

    def reconsider(
        self, tracks: Sequence[Track], signs: Mapping[int, Followed], doubts: Mapping[Track, bool], size: Size
    ) -> None:
        """`signs` are those published, by id. `doubts` says if each interpreted track may yet be a limit."""
        published = {followed.tracks[0]: (identity, _posted(followed)) for identity, followed in signs.items()}
        before = self._sightings
        # A track that is dropped before it is lost was another's double.
        doubles = [track for track in before.keys() - tracks if track.lost_ns is None and before[track].posted]
        self._sightings = {track: replace(before[track], posted=None) for track in sorted(doubles, key=lambda t: t.id)}
        stickers = [track for track in tracks if _on_a_vehicle(track) > ON_A_VEHICLE]
        advice = [
            union(track.motion.box for track in followed.tracks)
            for followed in signs.values()
            if followed.sign.kind == "speed_advisory" and not doubts.get(followed.tracks[0])
        ]
        leaving = [track for track in tracks if track in before and _has_left_as_read(track, before[track], size)]
        for track in tracks:
            if track.lost_ns is not None and track in before and not _was_a_false_alarm(track, before[track]):
                self._sightings[track] = before[track]
                continue
            identity, posted = published.get(track, (track.id, None))
            may_be_a_limit = doubts[track] if track in doubts else _is_a_glimpse_of_a_limit(track)
            may_be_a_limit = may_be_a_limit or _still_looks_like_an_end(track, before.get(track))
            if posted is None and track in leaving:
                self._sightings[track] = before[track]
                continue
            is_explained = mostly_in(track.motion.box, advice) or any(_is_the_rest_of(track, t, size) for t in leaving)
            if posted is None and may_be_a_limit and not is_explained and track.course.largest_px >= _LEAST_UNREAD_PX:
                posted = Posted("unread")
            if posted or track in before:
                self._sightings[track] = self._sighting(track, identity, posted, size, stickers)

    def sightings(self, size: Size, since_ns: int) -> Iterator[Sighting]:
        """A sign that was in view when the camera failed, at `since_ns`, may or may not have been passed."""
        for track, sighting in self._sightings.items():
            if track.detected_ns > since_ns:
                yield replace(sighting, view=_view(track, sighting, size))
            elif sighting.posted and track.lost_ns is None:
                yield replace(sighting, view="hidden", posted=replace(sighting.posted, is_ours=False))

    @staticmethod
    def _sighting(track: Track, identity: int, posted: Posted | None, size: Size, stickers: list[Track]) -> Sighting:
        standing = track.course.standing(size, _on_a_vehicle(track))
        if standing == "ours" and any(_is_beside(track, sticker) for sticker in stickers):
            standing = "unsure"
        counts = standing != "not_ours" and not track.course.is_standing_still
        return Sighting(
            track=identity,
            posted=replace(posted, is_ours=standing == "ours") if posted and counts else None,
            view="in_view",
            size_px=track.course.largest_px,
            offset=track.course.offset(size),
            first_seen_ns=track.first_seen_ns,
            seen_ns=track.detected_ns,
            pass_ns=track.course.pass_ns,
        )
