"""The confirmed words and signs among the tracks, as they are published."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from edge_app import geometry
from edge_app.geometry import Box, clip, grow, rounded
from edge_app.messages import Sign, TrackedSign, TrackedWord
from edge_app.picture import Size
from edge_app.signs.meaning import Interpreter, says_something
from edge_app.tracking.confirmation import is_ripe, tells_less
from edge_app.tracking.track import Track
from edge_app.tracking.votes import SignRecord, WordRecord
from edge_app.vision.findings import Findings, WordRegion


class Followed(NamedTuple):
    sign: Sign
    tracks: list[Track]


def _outline(track: Track) -> Box:
    slope = track.record.slope if isinstance(track.record, WordRecord) else 0.0
    return grow(track.motion.box, 0.0, abs(slope) * track.motion.width / 2)


def _shown(track: Track) -> bool:
    return track.confirmed and track.lost_ns is None


class Scene:
    """Meaning changes only when votes do, so it is worked out after a merge and merely moved on other frames."""

    def __init__(self, interpret: Interpreter) -> None:
        self._interpret = interpret
        self._signs: dict[int, Followed] = {}

    def reconsider(self, tracks: Sequence[Track], size: Size) -> None:
        findings, owners = Findings(), {}
        for track in filter(_shown, tracks):
            record, box = track.record, track.motion.box
            if isinstance(record, SignRecord):
                findings.signs.append(replace(record.voted, box=box))
                owners[id(findings.signs[-1])] = track
            else:
                findings.words.append(
                    WordRegion(box, 1.0, record.slope, record.paper, text=record.text, confidence=record.confidence)
                )
                owners[id(findings.words[-1])] = track
        earlier = {track.id: identity for identity, followed in self._signs.items() for track in followed.tracks}
        before, self._signs = self._signs, {}
        for meaning in self._interpret(findings, size):
            panel = meaning.panel
            members = [owners[id(part)] for part in ([panel.sign] if panel.sign else panel.words)]
            for part in (*meaning.plaques, *[panel] * bool(meaning.sign.value)):
                for word in part.words:
                    owners[id(word)].part_of_a_speed_sign = True
            known = [earlier[track.id] for track in members if track.id in earlier]
            identity = next((i for i in (*known, *(t.id for t in members)) if i not in self._signs), None)
            # A word that outlasts the rest of its sign does not become a sign of its own.
            left_over = panel.words and all(owners[id(word)].part_of_a_speed_sign for word in panel.words)
            if identity is None or (left_over and not meaning.sign.value and identity not in before):
                continue
            held = before[identity].sign if identity in before else None
            if held and tells_less(meaning, held, size):
                self._signs[identity] = Followed(held, members)
            elif says_something(meaning.sign) and (
                (held and held.kind == meaning.sign.kind) or is_ripe(meaning, members[0], tracks, size)
            ):
                self._signs[identity] = Followed(meaning.sign, members)

    def words(self, tracks: Sequence[Track], size: Size) -> list[TrackedWord]:
        return [
            TrackedWord(
                track=track.id,
                box=rounded(clip(_outline(track), size)),
                text=track.text,
                score=round(track.record.confidence if track.text else track.score / 2, 3),
            )
            for track in tracks
            if _shown(track) and isinstance(track.record, WordRecord)
        ]

    def signs(self, tracks: Sequence[Track], size: Size) -> list[TrackedSign]:
        shown, signs = set(filter(_shown, tracks)), []
        for identity, (sign, members) in self._signs.items():
            if boxes := [_outline(track) for track in members if track in shown]:
                moved = replace(sign, box=rounded(clip(geometry.union(boxes), size)))
                signs.append(TrackedSign(**asdict(moved), track=identity))
        return signs
