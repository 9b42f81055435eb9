"""Names the rule behind each rejection, by running the real kernels with some of their limits lifted."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from edge_app.geometry import Box, covered
from edge_app.vision.letters import BOTTOM, LEFT, RIGHT, TOP, LetterRules, Pieces, pick_letters
from edge_app.vision.words import FIRST, WordRules, group_words

Rules = TypeVar("Rules", LetterRules, WordRules)
_WORD_FILTERS = ("min_letters", "max_mean_aspect", "max_scatter")
_PAIRING = ("max_height_ratio", "max_stroke_ratio", "max_rise", "max_letter_gap", "max_colour_distance")
_NO_LIMIT = 10**9


class Judged(NamedTuple):
    """`rule` is the first that rejects it, or None if it passes."""

    box: Box
    rule: str | None


class Lettering(NamedTuple):
    pieces: list[Judged]
    words: list[Judged]


def _lifted(rules: Rules, names: Iterable[str]) -> Rules:
    """Each field keeps its type, so that numba does not compile again."""
    limits = {name: type(getattr(rules, name))(_NO_LIMIT * name.startswith("max_")) for name in names}
    return rules._replace(**limits)


def _first_broken(rules: Rules, names: Sequence[str], passing: Callable[[Rules], Collection[int]]) -> dict[int, str]:
    """Puts the rules back one at a time, and sees what each takes away."""
    broken: dict[int, str] = {}
    everything = set(passing(_lifted(rules, names)))
    for place, name in enumerate(names, start=1):
        broken = dict.fromkeys(everything.difference(passing(_lifted(rules, names[place:]))), name) | broken
    return broken


def judge(pieces: Pieces, letters: LetterRules, words: WordRules) -> Lettering:
    def words_under(rules: WordRules) -> dict[int, Box]:
        return {int(row[FIRST]): tuple(row[:4]) for row in group_words(pieces, is_letter, rules)[0].tolist()}

    is_letter = pick_letters(pieces, letters)
    no_letter = _first_broken(letters, letters._fields, lambda r: np.flatnonzero(pick_letters(pieces, r)).tolist())
    no_word = _first_broken(words, _WORD_FILTERS, words_under)
    return Lettering(
        [
            Judged((left, top, right - left, bottom - top), no_letter.get(index))
            for index, (left, top, right, bottom) in enumerate(pieces[:, [LEFT, TOP, RIGHT, BOTTOM]].tolist())
        ],
        [Judged(box, no_word.get(key)) for key, box in words_under(_lifted(words, _WORD_FILTERS)).items()],
    )


def keeping_apart(pieces: Pieces, letters: LetterRules, words: WordRules) -> list[str]:
    """The rules without which two of the words would have been one."""

    def boxes(rules: WordRules) -> list[Box]:
        return [tuple(row[:4]) for row in group_words(pieces, pick_letters(pieces, letters), rules)[0].tolist()]

    found = boxes(words)
    return [
        name
        for name in _PAIRING
        if any(
            sum(covered(part, whole) == 1 for part in found) > 1
            for whole in boxes(_lifted(words, [name]))
            if whole not in found
        )
    ]
