"""Takes the scatter out of points along a way, and leaves its bends in."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Way = NDArray[np.complex128]
"""Points on the ground, as east + i north in metres."""


def smoothed(points: Way, guide: Way, scatters_m: Sequence[float], drifts: Sequence[float], shared: float = 0.0) -> Way:
    """`points` are taken to be `guide`, turned and scaled by a factor that drifts at each step, plus scatter.

    This is a smoothing spline. Every pair of a scatter and a drift is tried, and counts by its likelihood, so that
    a straight road is averaged over its whole length and a corner is not cut. `shared` is the correlation of
    neighbours' scatter.
    """
    if len(points) < 3:
        return points
    count = len(points)
    # `bending @ points` is how the factor changes from each step to the next.
    bending = np.diff(np.diff(np.eye(count), axis=0) / np.diff(guide)[:, None], axis=0)
    correlation = np.eye(count) + shared * (np.eye(count, k=1) + np.eye(count, k=-1))
    blame = correlation @ bending.conj().T
    gains, modes = np.linalg.eigh(bending @ blame)
    bends = modes.conj().T @ bending @ points
    scatter, drift = (each.reshape(-1, 1) for each in np.meshgrid(np.square(scatters_m), np.square(drifts)))
    variances = scatter * np.maximum(gains, 0) + drift
    log_likelihoods = -(np.abs(bends) ** 2 / (2 * variances) + np.log(variances)).sum(axis=1)
    priors = np.sqrt(scatter / np.sqrt(drift)).ravel()  # among a few points, a wobble is more likely scatter
    weights = priors * np.exp(log_likelihoods - log_likelihoods.max())
    due_to_scatter = weights @ (scatter / variances) / weights.sum()
    return np.asarray(points - blame @ modes @ (due_to_scatter * bends))
