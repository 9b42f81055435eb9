"""The confirmed words and signs among the tracks, as they are published."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from edge_app import geometry
from edge_app.geometry import Box, clip, grow, mostly_in, rounded
from edge_app.messages import TrackedSign, TrackedWord
from edge_app.picture import Size
from edge_app.signs.meaning import Interpreter, Meaning, says_something
from edge_app.signs.panels import is_only_pictured
from edge_app.signs.sameness import is_lettering
from edge_app.tracking.best_view import Shown, best_view
from edge_app.tracking.boards import Boards, Piece
from edge_app.tracking.confirmation import is_ripe, tells_less
from edge_app.tracking.sightings import ENDING_KINDS, Followed, LimitWatch
from edge_app.tracking.track import Track
from edge_app.tracking.votes import SignRecord, WordRecord
from edge_app.vision.faces import POST_FACES
from edge_app.vision.findings import Findings, WordRegion

Owners = dict[int, Track]
"""The track of each region, by the region's `id`."""


def _outline(track: Track) -> Box:
    slope = track.record.slope if isinstance(track.record, WordRecord) else 0.0
    return grow(track.motion.box, 0.0, abs(slope) * track.motion.width / 2)


def _shown(track: Track) -> bool:
    return track.confirmed and track.lost_ns is None


def _as_findings(tracks: Sequence[Track]) -> tuple[Findings, Owners]:
    findings, owners = Findings(), {}
    for track in filter(_shown, tracks):
        record, box = track.record, track.motion.box
        velocity = track.motion.vx, track.motion.vy
        if isinstance(record, SignRecord):
            findings.signs.append(
                replace(
                    record.voted, box=box, marks=record.post.marks, velocity=velocity, growth_per_s=track.motion.growth
                )
            )
            owners[id(findings.signs[-1])] = track
        else:
            word = WordRegion(
                box, 1.0, record.slope, record.paper, text=record.text, confidence=record.confidence, velocity=velocity
            )
            findings.words.append(word)
            owners[id(word)] = track
    return findings, owners


def _members(meaning: Meaning, owners: Owners) -> list[Track]:
    panel = meaning.panel
    if panel.sign:
        return [owners[id(panel.sign)]]
    return [
        owners[id(word)]
        for word in sorted(panel.words, key=lambda word: (word not in panel.numerals, -owners[id(word)].hits))
    ]


def _claim_parts(meaning: Meaning, owners: Owners) -> None:
    """A word or a plate that outlasts the rest of a speed sign must not become a sign of its own."""
    if meaning.owns_its_plaques:
        plaques = meaning.around.plaques
        plates = [plaque.sign for plaque in plaques if plaque.sign and plaque.sign.face not in POST_FACES]
        for part in (*plates, *(word for panel in (meaning.panel, *plaques) for word in panel.words)):
            owners[id(part)].part_of_a_speed_sign = True


class Scene:
    """Meaning changes only when votes do, so it is worked out after a merge and merely moved on other frames."""

    def __init__(self, interpret: Interpreter) -> None:
        self._interpret = interpret
        self._signs: dict[int, Followed] = {}
        self._boards, self._shown_signs = Boards(), self._signs
        self.limit_watch = LimitWatch()

    def reconsider(self, tracks: Sequence[Track], size: Size, scene_growth: float) -> None:
        for track in tracks:
            track.course.compare_with(scene_growth)
        findings, owners = _as_findings(tracks)
        earlier = {track.id: identity for identity, followed in self._signs.items() for track in followed.tracks}
        before, self._signs = self._signs, {}
        doubts = {owners[id(sign)]: False for sign in findings.signs if is_only_pictured(sign, findings.signs)}
        pieces = []
        for meaning in self._interpret(findings, size):
            members = _members(meaning, owners)
            _claim_parts(meaning, owners)
            members[0].bore_a_number |= bool(meaning.panel.numerals)
            doubts[members[0]] = meaning.in_doubt or meaning.sign.kind in ("speed_limit", *ENDING_KINDS)
            known = [earlier[track.id] for track in members if track.id in earlier]
            identity = next((i for i in (*known, *(t.id for t in members)) if i not in self._signs), None)
            is_left_over = all(track.part_of_a_speed_sign for track in members) and not meaning.owns_its_plaques
            was_a_speed = identity in before and before[identity].sign.value
            if identity is None or (is_left_over and not was_a_speed):
                doubts[members[0]] = False
            elif followed := self._to_publish(meaning, before.get(identity), members, size):
                self._signs[identity] = followed
                if is_lettering(followed.sign.kind):
                    pieces.append((identity, followed, [owners[id(word)] for word in meaning.panel.words]))
        self.limit_watch.reconsider(tracks, self._signs, doubts, size)
        self._gather(tracks, pieces, size)

    def _gather(self, tracks: Sequence[Track], pieces: list[Piece], size: Size) -> None:
        """Orders stand alone, and lettering is shown as whole boards. Lettering on an order's face is its own."""
        orders = {identity: each for identity, each in self._signs.items() if not is_lettering(each.sign.kind)}
        taken = {track for followed in orders.values() for track in followed.tracks}
        faces = [geometry.union(track.motion.box for track in followed.tracks) for followed in orders.values()]
        free = [piece for piece in pieces if not mostly_in(piece[1].tracks[0].motion.box, faces)]
        spare = [track for track in tracks if track not in taken and not track.part_of_a_speed_sign]
        self._boards.update(spare, free, size)
        boards = {identity: board.as_followed() for identity, board in self._boards.by_id.items()}
        self._shown_signs = boards | orders

    @staticmethod
    def _to_publish(meaning: Meaning, before: Followed | None, members: list[Track], size: Size) -> Followed | None:
        if members[0].course.keeps_its_distance and not meaning.sign.value:  # a lorry's logo, or a caption
            meaning = meaning._replace(sign=replace(meaning.sign, kind="text", conditions=[], measure=None))
        if before and tells_less(meaning, before.sign, size):
            return before._replace(tracks=members)
        is_known = before is not None and before.sign.kind == meaning.sign.kind
        if says_something(meaning.sign) and (is_known or is_ripe(meaning, members[0], size)):
            return Followed(meaning.sign, meaning.around.wordings, members)
        return None

    def words(self, tracks: Sequence[Track], size: Size) -> list[TrackedWord]:
        return [
            TrackedWord(
                track=track.id,
                box=rounded(clip(_outline(track), size)),
                text=track.record.shown_text,
                score=round(track.record.confidence if track.record.shown_text else track.score / 2, 3),
            )
            for track in tracks
            if _shown(track) and isinstance(track.record, WordRecord)
        ]

    def _boxes(self, tracks: Sequence[Track], size: Size) -> Iterator[tuple[int, Followed, Box]]:
        shown = set(filter(_shown, tracks))
        for identity, followed in self._shown_signs.items():
            if boxes := [_outline(track) for track in followed.tracks if track in shown]:
                board = self._boards.by_id[identity] if is_lettering(followed.sign.kind) else None
                box = board.moved_box() if board else geometry.union(boxes)
                if geometry.shared_area(box, (0, 0, *size)):
                    yield identity, followed, box

    def signs(self, tracks: Sequence[Track], size: Size) -> list[TrackedSign]:
        return [
            TrackedSign(**asdict(replace(followed.sign, box=rounded(clip(box, size)))), track=identity)
            for identity, followed, box in self._boxes(tracks, size)
        ]

    def best_views(self, tracks: Sequence[Track], size: Size) -> dict[int, Shown]:
        return {
            identity: best_view(box, min(followed.tracks, key=lambda t: (t.misses, t.is_word, -t.hits)), size)
            for identity, followed, box in self._boxes(tracks, size)
        }

    def parts(self) -> dict[int, list[int]]:
        """For each board, the ids that its pieces had while they seemed to be signs of their own."""
        return {identity: board.parts for identity, board in self._boards.by_id.items() if board.parts}
