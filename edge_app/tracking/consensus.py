"""The spelling that doubtful reads of one word agree on letter by letter, although no two may be the same."""

from __future__ import annotations

from collections import deque
from difflib import SequenceMatcher

_LEAST_READS, _MOST_READS, _LEAST_LETTERS = 4, 8, 4
_LEAST_SUPPORT = 0.62
_LEAST_BEST_CONFIDENCE = 0.35


def _support(spelling: str, other: str) -> list[bool]:
    """Whether `other` has each letter, and nothing extra in each gap around them."""
    letters, gaps = [False] * len(spelling), [True] * (len(spelling) + 1)
    for change, start, end, other_start, other_end in SequenceMatcher(None, spelling, other).get_opcodes():
        if change == "equal":
            letters[start:end] = [True] * (end - start)
        elif other_end - other_start > end - start:
            gaps[start] = False
    return letters + gaps


class Consensus:
    """For words only: a number must be read whole."""

    def __init__(self) -> None:
        self._reads: deque[tuple[str, float, float]] = deque(maxlen=_MOST_READS)

    def add(self, text: str, confidence: float, quality: float) -> None:
        if sum(map(str.isalpha, text)) >= _LEAST_LETTERS - 1:
            self._reads.append((text, confidence, quality * (0.1 + confidence)))

    def spelling(self) -> tuple[str, float] | None:
        """The likeliest read, if the reads together back every part of it, and the least of that backing."""
        if len(self._reads) < _LEAST_READS:
            return None
        total = sum(weight for _, _, weight in self._reads)
        candidates = {
            text
            for text, confidence, _ in self._reads
            if confidence >= _LEAST_BEST_CONFIDENCE and len(text) >= _LEAST_LETTERS
        }
        backing = {}
        for text in sorted(candidates):
            parts = zip(*(_support(text.upper(), other.upper()) for other, _, _ in self._reads), strict=True)
            backing[text] = (
                min(sum(read[2] for read, agrees in zip(self._reads, part, strict=True) if agrees) for part in parts)
                / total
            )
        best = max(backing, key=backing.__getitem__, default=None)
        return (best, backing[best]) if best and backing[best] >= _LEAST_SUPPORT else None
