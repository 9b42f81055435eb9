"""Reuses rendered samples."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable
from random import Random
from typing import Generic, TypeVar

Sample = TypeVar("Sample")
_PARCEL_SAMPLES, _MOST_PARCELS = 16, 64
_DEAD_WORKERS_S = 60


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


class FedPool(Pool[Sample]):
    """Other processes render for a GPU. Once it has a stock it does not wait for them, but serves samples again."""

    def __init__(self, render: Callable[[Random], Sample], size: int, workers: int, seed: int) -> None:
        super().__init__(render, size, uses=1)
        rng, context = Random(seed), multiprocessing.get_context("fork")
        self._samples = [render(rng) for _ in range(_PARCEL_SAMPLES)]  # loads the photos once, for all to share
        self._parcels, self._draws = context.Queue(_MOST_PARCELS), 0
        for _ in range(workers):
            context.Process(target=self._feed, args=(Random(rng.random()),), daemon=True).start()

    def _feed(self, rng: Random) -> None:
        while True:
            self._parcels.put([self._render(rng) for _ in range(_PARCEL_SAMPLES)])

    def draw(self, rng: Random) -> Sample:
        self._draws += 1
        is_scarce = len(self._samples) < self._size // 8
        if self._draws % _PARCEL_SAMPLES == 0 and (is_scarce or not self._parcels.empty()):
            for sample in self._parcels.get(timeout=_DEAD_WORKERS_S):
                if len(self._samples) < self._size:
                    self._samples.append(sample)
                else:
                    self._samples[rng.randrange(self._size)] = sample
        return rng.choice(self._samples)
