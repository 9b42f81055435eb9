"""Which arrow goes with which words, and the destinations that follow from that."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from edge_app.geometry import Box, centre, covered, grow, mostly_in, shared_area, shared_height, shared_width, union
from edge_app.messages import Arrow, Direction
from edge_app.picture import Picture
from edge_app.reading.alphabet import plain
from edge_app.signs.panels import Line, clusters, in_reading_order
from edge_app.vision.arrows import ArrowRegion, BoardRegion, find_board
from edge_app.vision.faces import LIMIT_FACES
from edge_app.vision.findings import Findings, WordRegion
from edge_app.vision.post import post_window

_SURE_WORD, _LEAST_LETTERS, _LEAST_HEIGHT_PX = 0.7, 3, 8
_PHRASE_GAP_HEIGHTS = 1.6
_IN_THE_ROW = 0.4
"""How far an arrow's middle may be from that of its line, in letter heights."""
_MOST_BOARDS = 6
_NEIGHBOUR_HEIGHTS = 6
_MOST_FINGER_LINES = 4


class Phrase(NamedTuple):
    words: Line
    box: Box
    row: int


def _phrases(lines: Sequence[Line], arrows: Sequence[ArrowRegion] = ()) -> Iterator[Phrase]:
    """A wide gap or an arrow parts a line."""
    for row, line in enumerate(lines):
        starts = [0]
        for place, (a, b) in enumerate(itertools.pairwise(line), start=1):
            is_far = -shared_width(a.box, b.box) > _PHRASE_GAP_HEIGHTS * max(a.box[3], b.box[3])
            if is_far or any(mostly_in(each.box, [union((a.box, b.box))]) for each in arrows):
                starts.append(place)
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            yield Phrase(line[start:end], union(word.outline for word in line[start:end]), row)


def _is_in_row(arrow: ArrowRegion, phrase: Phrase) -> bool:
    slack = _IN_THE_ROW * max(phrase.box[3], arrow.box[3] / 2)
    word = max(phrase.words, key=lambda word: word.box[2])
    (x, y), (arrow_x, arrow_y) = centre(phrase.box), centre(arrow.box)
    return abs(y + word.slope * (arrow_x - x) - arrow_y) < slack


def _gap(arrow: ArrowRegion, phrase: Phrase) -> float:
    """Arrows stand beside their words or under them, and less often above."""
    across, down = max(-shared_width(arrow.box, phrase.box), 0), max(-shared_height(arrow.box, phrase.box), 0)
    if shared_width(arrow.box, phrase.box) > 0:
        return down + abs(centre(arrow.box)[0] - centre(phrase.box)[0]) / 4
    return across / 4 + abs(centre(arrow.box)[1] - centre(phrase.box)[1])


def _arrow_of(phrase: Phrase, phrases: Sequence[Phrase], arrows: Sequence[ArrowRegion]) -> Arrow | None:
    row = [other for other in phrases if other.row == phrase.row]
    in_row = sorted((each for each in arrows if _is_in_row(each, phrase)), key=lambda each: each.box[0])
    if len(in_row) == len(row):  # each has its own, be that before it or after
        return in_row[row.index(phrase)].arrow
    if in_row:
        return min(in_row, key=lambda each: -shared_width(each.box, phrase.box)).arrow
    each_has_a_line = all(any(_is_in_row(each, other) for other in phrases) for each in arrows)
    if len(arrows) > 1 and each_has_a_line and not _are_centred_on_groups(phrases, arrows):
        above = [each for each in arrows if each.box[1] < phrase.box[1]]  # it heads a list; above all is a title
        return max(above, key=lambda each: each.box[1]).arrow if above else None
    return min(arrows, key=lambda each: _gap(each, phrase)).arrow


def _are_centred_on_groups(phrases: Sequence[Phrase], arrows: Sequence[ArrowRegion]) -> bool:
    """Whether every arrow has a line without one both above it and below it."""
    rows = {phrase.row for phrase in phrases}
    arrowed = {phrase.row for phrase in phrases if any(_is_in_row(each, phrase) for each in arrows)}
    return all({row - 1, row + 1} <= rows - arrowed for row in arrowed)


def _arrows_by_word(board: BoardRegion, words: Sequence[WordRegion]) -> dict[int, Arrow | None]:
    lines = in_reading_order(words)
    phrases = list(_phrases(lines, board.arrows))
    if not board.arrows:
        return dict.fromkeys(map(id, words), board.points if len(lines) <= _MOST_FINGER_LINES else None)
    return {id(word): _arrow_of(phrase, phrases, board.arrows) for phrase in phrases for word in phrase.words}


def _is_surely_a_word(word: WordRegion) -> bool:
    """An arrow is often read as a letter or two."""
    return not word.was_read or (word.confidence >= _SURE_WORD and len(plain(word.text or "")) >= _LEAST_LETTERS)


def with_arrows(picture: Picture, findings: Findings) -> Findings:
    """Each word with the arrow that goes with it. An arrow that was taken for a word is dropped.

    What stands with a limit is left to the search of its post.
    """
    posts = [post_window(sign.box) for sign in findings.signs if sign.face in LIMIT_FACES]
    words, with_limits = ([w for w in findings.words if mostly_in(w.box, posts) == wanted] for wanted in (False, True))
    sure = list(filter(_is_surely_a_word, words))
    legible = [word for word in sure if word.strokes and word.box[3] >= _LEAST_HEIGHT_PX]
    arrows: dict[int, Arrow | None] = {}
    boards: dict[int, Box] = {}
    for cluster in sorted(clusters(legible), key=len, reverse=True)[:_MOST_BOARDS]:
        reach = grow(union(word.box for word in cluster), _NEIGHBOUR_HEIGHTS * cluster[0].box[3], 0)
        lettering = union(word.box for word in legible if shared_area(word.box, reach))
        for word in sorted(cluster, key=lambda word: -word.box[2])[:_MOST_BOARDS]:
            board = None if id(word) in arrows else find_board(picture, word, lettering, [w.outline for w in sure])
            if board:
                boxes = [each.box for each in board.arrows]
                words = [w for w in words if _is_surely_a_word(w) or not any(covered(b, w.box) > 0.5 for b in boxes)]
                on_it = _arrows_by_word(board, [w for w in words if mostly_in(w.box, [board.box])])
                arrows |= on_it
                boards |= dict.fromkeys(on_it, board.box) if any(on_it.values()) else {}
    words = [replace(w, arrow=arrows[id(w)], board=boards[id(w)]) if id(w) in boards else w for w in words]
    return replace(findings, words=[*with_limits, *words])


def _by_arrow(words: Line) -> Iterator[tuple[Arrow | None, Line]]:
    """A word whose arrow was not seen has that of the rest of its phrase."""
    arrows = {word.arrow for word in words if word.arrow}
    if len(arrows) == 1:
        yield arrows.pop(), words
    else:
        yield from ((arrow, list(run)) for arrow, run in itertools.groupby(words, lambda word: word.arrow))


def directions_in(lines: Sequence[Line]) -> list[Direction]:
    if not any(word.arrow for line in lines for word in line):
        return []
    return [
        Direction(text, arrow)
        for phrase in _phrases(lines)
        for arrow, words in _by_arrow(phrase.words)
        if arrow and (text := " ".join(word.text for word in words if word.text))
    ]
