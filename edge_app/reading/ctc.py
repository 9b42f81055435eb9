"""From a recogniser's column-by-column beliefs to words and their probabilities."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge_app.reading.alphabet import FOREIGN

Beliefs = NDArray[np.float32]
"""For each column of a crop, the probability of the blank and then of each character."""

_FOREIGN_BELIEF = 0.3
_LEGEND_PRIOR = 12.0
"""How much likelier a legend such as SPEED is than an arbitrary string one slip away from it."""
_SHORTEST_LEGEND = 5
_STRAY_CASE = re.compile(r"[A-Z]*[cosuvwxzp][A-Z]{3,}|[A-Z]{3,}[cosuvwxzp][A-Z]+")
"""These letters have one shape in both cases, so among capitals they are capitals."""


class Spelling(NamedTuple):
    """`text` is None in another script. `start` and `end` are shares of the crop's width."""

    text: str | None
    probability: float
    start: float = 0.0
    end: float = 1.0


@njit(cache=True)
def spelling_probability(beliefs: Beliefs, folding: NDArray[np.int64], codes: NDArray[np.int64]) -> float:
    """The CTC forward sum over every alignment of `codes`, each class counting as the one it folds to."""
    reached, folded = np.zeros(2 * len(codes) + 1), np.empty(len(folding))
    reached[0] = 1
    for column in beliefs:
        folded[:] = 0
        for code in range(len(folding)):
            folded[folding[code]] += column[code]
        for state in range(len(reached) - 1, -1, -1):  # even states are the blanks between characters
            total = reached[state] + (reached[state - 1] if state else 0.0)
            if state % 2 and state > 1 and codes[state // 2] != codes[state // 2 - 1]:
                total += reached[state - 2]
            reached[state] = total * folded[codes[state // 2] if state % 2 else 0]
    return float(reached[-1] + reached[-2])


def _slips(word: str) -> set[str]:
    """Two words that share one of these differ by a letter at most."""
    return {word, *(word[:place] + word[place + 1 :] for place in range(len(word)))}


class Decoder:
    """`legends` are favoured a little. They are letters only, so a number is never bent towards anything."""

    def __init__(self, characters: Sequence[str], legends: Collection[str] = ()) -> None:
        self.characters = ["", *characters]
        self._codes = {character: code for code, character in enumerate(self.characters)}
        # Doubt about case or punctuation is no doubt about the word.
        self._folding = np.array([self._codes.get(c.upper(), self._codes[c]) * c.isalnum() for c in self.characters])
        self._legends: dict[str, list[str]] = {}
        for legend in sorted(legends):
            if len(legend) >= _SHORTEST_LEGEND and legend.isalpha() and set(legend) <= self._codes.keys():
                for slip in _slips(legend):
                    self._legends.setdefault(slip, []).append(legend)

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
        cuts = [0, *((a[-1][0] + b[0][0] + 1) // 2 for a, b in itertools.pairwise(words)), len(best)]
        return [
            Spelling(*self._weigh("".join(c for _, c in word), beliefs[start:end]), start / len(best), end / len(best))
            for word, start, end in zip(words, cuts, cuts[1:], strict=False)
        ] or [Spelling("", 0.0)]

    def _probability(self, text: str, beliefs: Beliefs) -> float:
        codes = self._folding[[self._codes[c] for c in text if c in self._codes]]
        return spelling_probability(beliefs, self._folding, codes[codes > 0]) if codes.any() else 0.0

    def _weigh(self, text: str, beliefs: Beliefs) -> tuple[str, float]:
        probability = self._probability(text, beliefs)
        for legend in sorted({legend for slip in _slips(text.upper()) for legend in self._legends.get(slip, ())}):
            likelihood = self._probability(legend, beliefs)
            if _LEGEND_PRIOR * likelihood >= probability:
                capitals = 2 * sum(map(str.isupper, text)) > len(text)
                spelt = legend if capitals else legend.capitalize() if text[0].isupper() else legend.lower()
                return spelt, _LEGEND_PRIOR * likelihood / (1 + (_LEGEND_PRIOR - 1) * likelihood)
        return text.upper() if _STRAY_CASE.fullmatch(text) else text, probability
