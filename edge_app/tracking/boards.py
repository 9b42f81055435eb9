"""Keeps lettering whole: a board remembers its words while they are hidden, misread or out of the picture."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from edge_app.geometry import (
    Box,
    area,
    around,
    carried,
    centre,
    covered,
    grow,
    shared_area,
    shared_height,
    shared_width,
    union,
)
from edge_app.messages import Sign
from edge_app.picture import Size
from edge_app.reading.alphabet import plain
from edge_app.signs.directions import directions_in
from edge_app.signs.panels import Panel, in_reading_order
from edge_app.signs.sameness import LETTERING_KINDS
from edge_app.tracking.sightings import Followed
from edge_app.tracking.track import Track
from edge_app.tracking.votes import WordRecord
from edge_app.vision.findings import WordRegion

_OVERLAP = 0.4
"""Of the smaller of two boxes."""
_STACKED_GAP_HEIGHTS, _STACKED_WIDTH = 2.2, 0.4
"""Lines this near, in the smaller's letter heights, with this much of the narrower above the other, share a post."""
_SAME_SIZE_RATIO = 3.0
_DRIFT_HEIGHTS_PER_S, _DRIFT_SHARE = 1.0, 0.35
_SAME_WORD_HEIGHTS = 1.5
_MOST_WORDS, _STEM_LETTERS = 40, 3
_KEPT_WORTH, _WHOLLY = 0.6, 0.99
Piece = tuple[int, Followed, list[Track]]
"""A panel of lettering in view, with its id and its words' tracks."""


def _is_steady(track: Track) -> bool:
    return track.lost_ns is None and not track.misses


def _overlap(a: Box, b: Box) -> bool:
    return shared_area(a, b) > _OVERLAP * min(area(a), area(b))


def _move_together(a: Track, b: Track) -> bool:
    first, second = a.motion, b.motion
    growth = (first.growth + second.growth) / 2
    drift_x = second.vx - first.vx - growth * (second.x - first.x)
    drift_y = second.vy - first.vy - growth * (second.y - first.y)
    speed = max(abs(first.vx) + abs(first.vy), abs(second.vx) + abs(second.vy))
    return abs(drift_x) + abs(drift_y) < _DRIFT_SHARE * speed + _DRIFT_HEIGHTS_PER_S * min(first.height, second.height)


def _is_the_same_word(a: WordRegion, b: WordRegion) -> bool:
    """In one place, or spelt alike and next to each other, as a track that has slipped is."""
    if _overlap(a.box, b.box):
        return True
    is_near = shared_width(a.box, b.box) > 0 and -shared_height(a.box, b.box) < _SAME_WORD_HEIGHTS * a.box[3]
    return is_near and plain(a.text or "") == plain(b.text or "")


def _is_spelt_alike(a: WordRegion, b: WordRegion) -> bool:
    shorter, longer = sorted((plain(word.text or "") for word in (a, b)), key=len)
    return shorter[:_STEM_LETTERS] in longer or shorter[-_STEM_LETTERS:] in longer


def _is_at_the_edge(word: WordRegion, size: Size) -> bool:
    """There a track slips, so the place that the board remembers is the better one."""
    return covered(grow(word.box, word.box[3], word.box[3]), (0, 0, *size)) < _WHOLLY


def _span(boxes: Sequence[Box]) -> Box:
    """Their mean centre and mean size, which move as the board does."""
    xs, ys = zip(*map(centre, boxes), strict=True)
    side = sum(box[2] + box[3] for box in boxes) / len(boxes)
    return around(sum(xs) / len(xs), sum(ys) / len(ys), side, side)


@dataclass(eq=False)
class Board:
    id: int
    kind: str = "text"
    words: dict[int, WordRegion] = field(default_factory=dict)
    """By track, each where it now is or must be."""
    anchors: dict[Track, Box] = field(default_factory=dict)
    """The tracks that it moves with, and where they were when `box` and `words` were last moved."""
    box: Box = (0, 0, 0, 0)
    parts: list[int] = field(default_factory=list)
    """The boards that have turned out to be pieces of this one."""
    score: float = 0.0

    def moved_box(self) -> Box:
        return carried(self.box, *self._movement())

    def move(self, alive: set[Track]) -> None:
        self.anchors = {track: box for track, box in self.anchors.items() if track in alive}
        if self.anchors:
            before, after = self._movement()
            self.box = carried(self.box, before, after)
            self.words = {key: replace(word, box=carried(word.box, before, after)) for key, word in self.words.items()}
            self.anchors = {track: track.motion.box for track in self.anchors}

    def forget(self, tracks: Mapping[int, Track], size: Size) -> None:
        """Drops a number plate, and a word that is in plain view but no longer found, as on a lit sign that changes."""
        is_seen = any(map(_is_steady, self.anchors))

        def stays(key: int, word: WordRegion) -> bool:
            if key in tracks:
                return not (isinstance(record := tracks[key].record, WordRecord) and record.is_private)
            return not is_seen or _is_at_the_edge(word, size)

        self.words = {key: word for key, word in self.words.items() if stays(key, word)}

    def _movement(self) -> tuple[Box, Box]:
        steady = [track for track in self.anchors if _is_steady(track)] or list(self.anchors)
        return _span([self.anchors[track] for track in steady]), _span([track.motion.box for track in steady])

    def belongs_with(self, other: Board) -> bool:
        if self.anchors.keys() & other.anchors.keys():
            return True
        if shared_width(self.box, other.box) <= 0 or not self._may_share_a_kind(other):
            return False
        a, b = (max(board.anchors, key=lambda track: (track.lost_ns is None, track.hits)) for board in (self, other))
        if _overlap(self.box, other.box):
            return a.lost_ns is not None or b.lost_ns is not None or _move_together(a, b)
        lower, higher = sorted(board.letter_height for board in (self, other))
        return (
            shared_width(self.box, other.box) > _STACKED_WIDTH * min(self.box[2], other.box[2])
            and -shared_height(self.box, other.box) < _STACKED_GAP_HEIGHTS * lower
            and higher < _SAME_SIZE_RATIO * lower
            and _move_together(a, b)
        )

    def _may_share_a_kind(self, other: Board) -> bool:
        """A user's own kind must not vanish into the notice next to it."""
        return self.kind == other.kind or {self.kind, other.kind} <= set(LETTERING_KINDS)

    @property
    def letter_height(self) -> float:
        return max((word.box[3] for word in self.words.values()), default=self.box[3] / 2)

    def _take_word(self, key: int, word: WordRegion) -> None:
        """Of two reads of one word, the longer or else the surer stays."""
        held = self.words.get(key)
        if held and _is_spelt_alike(held, word) and _worth(word) < _KEPT_WORTH * _worth(held):
            return
        rivals = {each: old for each, old in self.words.items() if each != key and _is_the_same_word(old, word)}
        if held and any(not _is_spelt_alike(old, word) for old in rivals.values()):  # it has slipped onto another
            self.words[key] = replace(word, box=held.box)
        elif all(_worth(word) >= _worth(old) for old in rivals.values()) and (held or len(self.words) < _MOST_WORDS):
            self.words = {each: old for each, old in self.words.items() if each not in rivals} | {key: word}
        elif held:
            del self.words[key]

    def take_in(self, other: Board) -> None:
        for key, word in other.words.items():
            self._take_word(key, word)
        self.kind = min(self.kind, other.kind, key=_telling)
        self.anchors |= other.anchors
        self.score = max(self.score, other.score)
        faces = [box for track, box in self.anchors.items() if not track.is_word and _is_steady(track)]
        self.box = union([*faces, *(word.outline for word in self.words.values())] or [other.box])

    def as_followed(self) -> Followed:
        panel = Panel(in_reading_order(list(self.words.values())))
        text, directions = "\n".join(panel.rows) or None, directions_in(panel.lines)
        kind = "guide" if directions and self.kind == "text" else self.kind
        sign = Sign(box=self.box, kind=kind, text=text, score=self.score, directions=directions)
        return Followed(sign, [], sorted(self.anchors, key=lambda track: -track.hits))


def _telling(kind: str) -> int:
    """Lower for a kind that says more."""
    return LETTERING_KINDS.index(kind) if kind in LETTERING_KINDS else -1


def _worth(word: WordRegion) -> float:
    return len(plain(word.text or "")) * word.confidence


def _piece(identity: int, followed: Followed, words: Sequence[Track]) -> Board:
    """What one panel shows now. A word that the last look missed may have slipped, so it adds nothing."""
    read = {
        track.id: WordRegion(
            track.motion.box, 1.0, record.slope, text=record.text, confidence=record.confidence, arrow=record.arrow
        )
        for track in words
        if isinstance(record := track.record, WordRecord) and record.shown_text and _is_steady(track)
    }
    anchors = {track: track.motion.box for track in (*followed.tracks, *words)}
    return Board(identity, followed.sign.kind, read, anchors, union(anchors.values()), score=followed.sign.score)


def _begun_by(piece: Board, taken: set[int]) -> Board | None:
    """An empty board with the piece's id, or else that of one of its tracks."""
    free = [each for each in (piece.id, *(track.id for track in piece.anchors)) if each not in taken]
    return Board(free[0], piece.kind) if free and (piece.words or piece.kind != "text") else None


class Boards:
    def __init__(self) -> None:
        self.by_id: dict[int, Board] = {}

    def update(self, tracks: Sequence[Track], pieces: Iterable[Piece], size: Size) -> None:
        alive, by_id = set(tracks), {track.id: track for track in tracks}
        for board in self.by_id.values():
            board.move(alive)
            board.forget(by_id, size)
        boards = [board for board in self.by_id.values() if board.anchors]
        known = {key for board in boards for key in board.words}
        for piece in (_piece(*each) for each in pieces):
            piece.words = {
                key: word for key, word in piece.words.items() if key not in known or not _is_at_the_edge(word, size)
            }
            touched = [board for board in boards if board.belongs_with(piece)]
            if not touched and (new := _begun_by(piece, {board.id for board in boards})):
                boards.append(new)
                touched = [new]
            for junior in touched[1:]:
                touched[0].take_in(junior)
                touched[0].parts = [*touched[0].parts, junior.id, *junior.parts][-_MOST_WORDS:]
                boards.remove(junior)
            if touched:
                touched[0].take_in(piece)
        self.by_id = {board.id: board for board in boards if board.words or board.kind != "text"}
