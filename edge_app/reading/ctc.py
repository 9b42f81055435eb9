"""From a recogniser's column-by-column beliefs to words and their probabilities."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge_app.reading.alphabet import FOREIGN, plain
from edge_app.reading.lexicon import SHORTEST, Lexicon

Beliefs = NDArray[np.float32]
"""For each column of a crop, the probability of the blank and then of each character."""

Mark = tuple[int, str]
"""A column, and the character that starts there."""

_FOREIGN_BELIEF = 0.3
_FAINT_SPACE = 0.03
_SHORT_WORDS = frozenset(("A", "AT", "BY", "DE", "IN", "IS", "LA", "NO", "OF", "ON", "OR", "TO"))
"""Too short for a lexicon, which would bend others towards them."""
_HOPELESS, _BEYOND_DOUBT = 0.001, 0.999
_WORD = re.compile(r"\D+(\d\D+)?")
"""What the lexicon may mend. One digit among letters is a slip, but one at either end may be a number."""
_STRAY_CASE = re.compile(r"[A-Z]*[cosuvwxzp][A-Z]{3,}|[A-Z]{3,}[cosuvwxzp][A-Z]+")
"""These letters have one shape in both cases, so among capitals they are capitals."""


class Spelling(NamedTuple):
    """`text` is None in another script. `start` and `end` are shares of the crop's width."""

    text: str | None
    probability: float
    start: float = 0.0
    end: float = 1.0


@njit(cache=True)
def _fold(beliefs: Beliefs, folding: NDArray[np.int64]) -> NDArray[np.float64]:
    folded = np.zeros(beliefs.shape)
    for column in range(len(beliefs)):
        for code in range(len(folding)):
            folded[column, folding[code]] += beliefs[column, code]
    return folded


@njit(cache=True)
def spelling_probability(beliefs: NDArray[np.float64], codes: NDArray[np.int64]) -> float:
    """The CTC forward sum over every alignment of `codes`."""
    reached = np.zeros(2 * len(codes) + 1)
    reached[0] = 1
    for column in beliefs:
        for state in range(len(reached) - 1, -1, -1):  # even states are the blanks between characters
            total = reached[state] + (reached[state - 1] if state else 0.0)
            if state % 2 and state > 1 and codes[state // 2] != codes[state // 2 - 1]:
                total += reached[state - 2]
            reached[state] = total * column[codes[state // 2] if state % 2 else 0]
    return float(reached[-1] + reached[-2])


def _in_the_manner_of(text: str, word: str) -> str:
    """`word`, with the case of `text`, and with its punctuation too if they have the same letters."""
    if plain(text) == word:
        return text
    capitals = 2 * sum(map(str.isupper, text)) > len(text)
    return word if capitals else word.capitalize() if text[0].isupper() else word.lower()


class Decoder:
    """Favours `legends`, and with `common_words` the shipped lexicon too."""

    def __init__(self, characters: Sequence[str], legends: Collection[str] = (), common_words: bool = False) -> None:
        self.characters = ["", *characters]
        self._codes = {character: code for code, character in enumerate(self.characters)}
        # Doubt about case or punctuation is no doubt about the word.
        self._folding = np.array([self._codes.get(c.upper(), self._codes[c]) * c.isalnum() for c in self.characters])
        self._lexicons = [Lexicon.of_legends(legends, self._codes)]
        self._lexicons += [Lexicon.shipped(self._codes)] if common_words else []

    def __call__(self, beliefs: Beliefs) -> list[Spelling]:
        """One spelling for each word between spaces; a single empty one if nothing is legible."""
        foreign = float(beliefs[:, self._codes[FOREIGN]].max()) if FOREIGN in self._codes else 0.0
        if foreign > _FOREIGN_BELIEF:
            return [Spelling(None, foreign)]
        best: list[int] = beliefs.argmax(1).tolist()
        marks = [
            (column, self.characters[c]) for column, c in enumerate(best) if c and (not column or c != best[column - 1])
        ]
        words = [list(word) for is_space, word in itertools.groupby(marks, lambda mark: mark[1] == " ") if not is_space]
        words = [part for word in words for part in self._parted(word, beliefs)]
        cuts = [0, *((a[-1][0] + b[0][0] + 1) // 2 for a, b in itertools.pairwise(words)), len(best)]
        return [
            Spelling(*self._weigh("".join(c for _, c in word), beliefs[start:end]), start / len(best), end / len(best))
            for word, start, end in zip(words, cuts, cuts[1:], strict=False)
        ] or [Spelling("", 0.0)]

    def _parted(self, marks: list[Mark], beliefs: Beliefs) -> list[list[Mark]]:
        """A faint space is one if it parts an unknown word into two known ones."""
        if len(marks) < SHORTEST or " " not in self._codes:
            return [marks]
        first = marks[0][0] + 1
        spaces = beliefs[first : marks[-1][0], self._codes[" "]]
        place = first + int(spaces.argmax())
        if spaces.max() < _FAINT_SPACE or self._is_known(marks):
            return [marks]
        parts = [[mark for mark in marks if mark[0] <= place], [mark for mark in marks if mark[0] > place]]
        return parts if all(map(self._is_known, parts)) else [marks]

    def _is_known(self, marks: list[Mark]) -> bool:
        return self.knows("".join(character for _, character in marks))

    def knows(self, text: str) -> bool:
        return text.upper() in _SHORT_WORDS or any(text.upper() in lexicon for lexicon in self._lexicons)

    def _weigh(self, text: str, beliefs: Beliefs) -> tuple[str, float]:
        folded, codes = _fold(beliefs, self._folding), self._folding[[self._codes[c] for c in text if c in self._codes]]
        probability = spelling_probability(folded, codes[codes > 0]) if codes.any() else 0.0
        if (
            _HOPELESS < probability < _BEYOND_DOUBT
            and _WORD.fullmatch(text)
            and sum(map(str.isalpha, text)) >= SHORTEST
        ):
            known = {
                w: each for lexicon in self._lexicons for w, each in lexicon.candidates(folded, probability).items()
            }
            weights = {word: likelihood * odds for word, (likelihood, odds) in known.items()}
            total = 1 + sum(weights.values()) - sum(likelihood for likelihood, _ in known.values())
            best = max(weights, key=weights.__getitem__, default=None)
            if best and weights[best] >= probability:
                text, probability = _in_the_manner_of(text, best), weights[best]
            probability /= total
        return text.upper() if _STRAY_CASE.fullmatch(text) else text, probability
