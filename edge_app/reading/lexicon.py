"""Known words as a prior on what the reader saw. They are letters only, so no number is bent towards one."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

SHIPPED_LEXICON = Path(__file__).with_name("lexicon.txt")
SHORTEST = 3
PRIOR = (-2.0, 0.75, 0.4)
"""A word's log odds against an arbitrary string: a constant, a step for each letter, and one for each band."""
_LEGEND_BAND = 5
_NEGLIGIBLE, _LEAST = 1e-3, 2e-4


@njit(cache=True)
def _skips(shared: NDArray[np.uint8]) -> NDArray[np.int32]:
    """For each word, the next that shares fewer letters with its forerunner."""
    skips = np.empty(len(shared), np.int32)
    for index in range(len(shared) - 1, -1, -1):
        later = index + 1
        while later < len(shared) and shared[later] >= shared[index]:
            later = skips[later]
        skips[index] = later
    return skips


@njit(cache=True)
def _column_totals(beliefs: NDArray[np.float64]) -> NDArray[np.float64]:
    totals = np.zeros(beliefs.shape[1])
    for column in beliefs:
        for code in range(len(totals)):
            totals[code] += column[code]
    return totals


@njit(cache=True)
def _search(
    beliefs: NDArray[np.float64],
    spelt: NDArray[np.uint16],
    shared: NDArray[np.uint8],
    skips: NDArray[np.int32],
    least: float,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The words whose CTC probability reaches `least`, and those probabilities.

    Words are sorted, and each has `shared` letters in common with the one before. So the forward sums of a
    beginning are worked out once, and every word that starts with an unlikely one is passed over.
    """
    columns, longest = len(beliefs), spelt.shape[1]
    on_letter, after_letter = np.zeros((longest + 1, columns + 1)), np.zeros((longest + 1, columns + 1))
    after_letter[0, 0], beginnings = 1, np.ones(longest + 1)
    for column in range(columns):
        after_letter[0, column + 1] = after_letter[0, column] * beliefs[column, 0]
    found, probabilities, count, hopeless = np.empty(1024, np.int64), np.empty(1024), 0, longest + 1
    totals, index = _column_totals(beliefs), 0
    while index < len(spelt):
        if shared[index] >= hopeless:
            index = skips[index]
            continue
        length, hopeless = int(shared[index]), longest + 1
        while length < longest and spelt[index, length] and hopeless > longest:
            code, begun = spelt[index, length], 0.0
            if totals[code] * beginnings[length] < least:  # most letters are nowhere in the crop
                hopeless = length + 1
                break
            is_double = length > 0 and code == spelt[index, length - 1]
            for column in range(columns):
                ready = after_letter[length, column] + (0.0 if is_double else on_letter[length, column])
                begun += ready * beliefs[column, code]
                before = on_letter[length + 1, column]
                on_letter[length + 1, column + 1] = (before + ready) * beliefs[column, code]
                after_letter[length + 1, column + 1] = (after_letter[length + 1, column] + before) * beliefs[column, 0]
            length += 1
            beginnings[length] = begun
            if begun < least:
                hopeless = length
        probability = on_letter[length, columns] + after_letter[length, columns]
        if hopeless > longest and probability >= least and count < len(found):
            found[count], probabilities[count] = index, probability
            count += 1
        index += 1
    return found[:count], probabilities[:count]


class Lexicon:
    """`words` are sorted capitals. Each band is a doubling of how often a word is expected."""

    def __init__(self, words: Sequence[str], bands: Sequence[int], codes: Mapping[str, int]) -> None:
        padded = np.array(words, str)
        points = padded.view(np.uint32).reshape(len(words), padded.itemsize // 4)
        self._words = np.array([word.encode() for word in words], bytes)  # a quarter of the size, in the same order
        code_of = np.zeros(int(points.max(initial=0)) + 1, np.uint16)
        for character, code in codes.items():
            if len(character) == 1 and ord(character) < len(code_of):
                code_of[ord(character)] = code
        self._spelt, self._bands = code_of[points], np.array(bands, np.uint8)
        self._shared = (points != np.roll(points, 1, 0)).argmax(1).astype(np.uint8)
        self._shared[:1] = 0
        self._skips = _skips(self._shared)

    @classmethod
    def shipped(cls, codes: Mapping[str, int]) -> Lexicon:
        fields = SHIPPED_LEXICON.read_text("utf-8").split()
        return cls(fields[::2], list(map(int, fields[1::2])), codes)

    @classmethod
    def of_legends(cls, legends: Collection[str], codes: Mapping[str, int]) -> Lexicon:
        words = sorted(w for w in legends if len(w) >= SHORTEST and w.isalpha() and set(w) <= codes.keys())
        return cls(words, [_LEGEND_BAND] * len(words), codes)

    def __contains__(self, word: str) -> bool:
        place = int(self._words.searchsorted(word.encode()))
        return place < len(self._words) and bool(self._words[place] == word.encode())

    def candidates(self, beliefs: NDArray[np.float64], rival: float) -> dict[str, tuple[float, float]]:
        """The probability and the prior odds of each word that could outweigh a spelling of probability `rival`."""
        found, probabilities = _search(
            beliefs, self._spelt, self._shared, self._skips, max(rival * _NEGLIGIBLE, _LEAST)
        )
        if not len(found):
            return {}
        words = [word.decode() for word in self._words[found].tolist()]
        odds = 1 + np.exp(PRIOR[0] + PRIOR[1] * np.array([len(w) for w in words]) + PRIOR[2] * self._bands[found])
        return dict(zip(words, zip(probabilities.tolist(), odds.tolist(), strict=True), strict=True))
