"""Pairs letters into lines, recovers the pieces that the letter rules lost, and splits lines into words.

Plain loops throughout: each array expression would add about a second to numba's first compile.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge_app.vision.letters import BOTTOM, INK_U, INK_V, INK_Y, LEFT, RIGHT, STROKE, TOP, Pieces

Indices = NDArray[np.int64]
Piece = NDArray[np.float64]
Words = NDArray[np.float64]
"""Rows of x, y, width, height, letter count, stroke width, the ink's Y, U and V, and the first member's place."""
COUNT, FIRST = 4, 9
_NO_LINE = -1


class WordRules(NamedTuple):
    """Lengths are in letter heights. One letter is enough by default, because "5" is a word."""

    min_letters: int = 1
    max_height_ratio: float = 2.0
    max_stroke_ratio: float = 2.0
    max_rise: float = 0.4
    max_letter_gap: float = 1.0
    max_colour_distance: float = 40.0
    recovery_reach: float = 0.6
    recovery_stroke_ratio: float = 3.0
    recovery_colour_distance: float = 25.0
    min_word_gap: float = 0.22
    word_gap_ratio: float = 1.5
    max_mean_aspect: float = 1.8
    max_scatter: float = 0.25


@njit(cache=True)
def _height(piece: Piece) -> float:
    return float(piece[BOTTOM] - piece[TOP])


@njit(cache=True)
def _middle(piece: Piece) -> float:
    return float(piece[BOTTOM] + piece[TOP]) / 2


@njit(cache=True)
def _alike(a: Piece, b: Piece, stroke_ratio: float, colour_distance: float) -> bool:
    colour = abs(a[INK_Y] - b[INK_Y]) + abs(a[INK_U] - b[INK_U]) + abs(a[INK_V] - b[INK_V])
    return bool(max(a[STROKE], b[STROKE]) <= stroke_ratio * min(a[STROKE], b[STROKE]) and colour <= colour_distance)


@njit(cache=True)
def _root(lines: Indices, index: int) -> int:
    while lines[index] != index:
        lines[index] = lines[lines[index]]
        index = lines[index]
    return index


@njit(cache=True)
def _pair(pieces: Pieces, letters: Indices, rules: WordRules) -> Indices:
    """For each piece, the first letter of its line."""
    lines = np.full(len(pieces), _NO_LINE)
    for letter in letters:
        lines[letter] = letter
    for place, first in enumerate(letters):
        a = pieces[first]
        for second in letters[place + 1 :]:
            b = pieces[second]
            gap, taller = b[LEFT] - a[RIGHT], max(_height(a), _height(b))
            if gap > rules.max_letter_gap * rules.max_height_ratio * _height(a):
                break
            if (
                -0.5 * min(a[RIGHT] - a[LEFT], b[RIGHT] - b[LEFT]) <= gap <= rules.max_letter_gap * taller
                and taller <= rules.max_height_ratio * min(_height(a), _height(b))
                and abs(_middle(a) - _middle(b)) <= rules.max_rise * taller
                and _alike(a, b, rules.max_stroke_ratio, rules.max_colour_distance)
            ):
                one, other = _root(lines, first), _root(lines, second)
                lines[max(one, other)] = min(one, other)
    for letter in letters:
        lines[letter] = _root(lines, letter)
    return lines


@njit(cache=True)
def _recover(pieces: Pieces, letters: Indices, rejected: Indices, lines: Indices, rules: WordRules) -> None:
    """The second pass: a rejected piece joins a letter beside it that has its colour."""
    first = 0
    for index in rejected:
        b = pieces[index]
        while first < len(letters) and pieces[letters[first], RIGHT] + _height(pieces[letters[first]]) < b[LEFT]:
            first += 1
        for letter in letters[first:]:
            a = pieces[letter]
            if a[LEFT] > b[RIGHT] + 3 * _height(b):
                break
            if (
                max(a[LEFT] - b[RIGHT], b[LEFT] - a[RIGHT]) <= rules.recovery_reach * _height(a)
                and 0.35 * _height(a) <= _height(b) <= 1.5 * _height(a)
                and abs(_middle(a) - _middle(b)) <= 0.3 * _height(a)
                and _alike(a, b, rules.recovery_stroke_ratio, rules.recovery_colour_distance)
            ):
                lines[index] = lines[letter]
                break


@njit(cache=True)
def _lower_median(values: NDArray[np.float64]) -> float:
    for value in values:
        below = equal = 0
        for other in values:
            below, equal = below + (other < value), equal + (other == value)
        if below <= (len(values) - 1) // 2 < below + equal:
            return float(value)
    return 0.0


@njit(cache=True)
def _describe(pieces: Pieces, word: Indices, rules: WordRules, out: NDArray[np.float64]) -> bool:
    """Fills in one row of the result, and says whether the word passes the filters."""
    first, last, count = pieces[word[0]], pieces[word[-1]], len(word)
    slope = (_middle(last) - _middle(first)) / max(last[LEFT] - first[LEFT], 1.0)
    top, right, bottom, widths, heights, scatter = first[TOP], first[RIGHT], first[BOTTOM], 0.0, 0.0, 0.0
    for index in word:
        piece = pieces[index]
        top, right, bottom = min(top, piece[TOP]), max(right, piece[RIGHT]), max(bottom, piece[BOTTOM])
        widths, heights = widths + piece[RIGHT] - piece[LEFT], heights + _height(piece)
        scatter += abs(_middle(piece) - _middle(first) - slope * (piece[LEFT] - first[LEFT]))
    out[0], out[1], out[2], out[3], out[4] = first[LEFT], top, right - first[LEFT], bottom - top, count
    for field, column in enumerate((STROKE, INK_Y, INK_U, INK_V)):
        out[5 + field] = 0
        for index in word:
            out[5 + field] += pieces[index, column] / count
    return (
        count >= rules.min_letters
        and widths <= rules.max_mean_aspect * heights
        and scatter <= rules.max_scatter * heights
    )


@njit(cache=True)
def _split(pieces: Pieces, lines: Indices, order: Indices, rules: WordRules) -> Words:
    """`order` runs through the pieces line by line, each from left to right."""
    words, count = np.empty((len(order), 10)), 0
    gaps, heights, end = np.empty(len(order)), np.empty(len(order)), 0
    while end < len(order):
        start, reach = end, pieces[order[end], LEFT]
        while end < len(order) and lines[order[end]] == lines[order[start]]:
            piece = pieces[order[end]]
            gaps[end], heights[end], reach = piece[LEFT] - reach, _height(piece), max(reach, piece[RIGHT])
            end += 1
        usual_gap = max(_lower_median(gaps[start + 1 : end]), 0.0)
        word_gap = rules.min_word_gap * _lower_median(heights[start:end]) + rules.word_gap_ratio * usual_gap
        for place in range(start + 1, end + 1):
            if place == end or gaps[place] > word_gap:
                words[count, FIRST] = start
                count += _describe(pieces, order[start:place], rules, words[count])
                start = place
    return words[:count]


def group_words(pieces: Pieces, is_letter: NDArray[np.bool_], rules: WordRules) -> tuple[Words, Indices]:
    """The words, and their members: each word has `COUNT` of these pieces, from place `FIRST` on."""
    letters = np.flatnonzero(is_letter)
    lines = _pair(pieces, letters, rules)
    _recover(pieces, letters, np.flatnonzero(~is_letter), lines, rules)
    order = lines.argsort(kind="stable")
    members = order[lines[order] != _NO_LINE]
    return _split(pieces, lines, members, rules), members
