"""Reuses rendered samples."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Generic, TypeVar

Sample = TypeVar("Sample")


class Pool(Generic[Sample]):
    """Serves each rendered sample about `uses` times, since rendering costs as much as learning."""

    def __init__(self, render: Callable[[Random], Sample], size: int, uses: float) -> None:
        self._render, self._size, self._uses = render, size, uses
        self._samples: list[Sample] = []

    def draw(self, rng: Random) -> Sample:
        if len(self._samples) < self._size:
            self._samples.append(self._render(rng))
            return self._samples[-1]
        index = rng.randrange(self._size)
        if rng.random() * self._uses < 1:
            self._samples[index] = self._render(rng)
        return self._samples[index]
