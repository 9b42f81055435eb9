"""The particle filters of all tracks, stepped in one call.

A particle is an offset from its track's predicted pose: x and y in box heights, then the logs of width and
height. Moving the prediction therefore moves every particle by the motion model.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge_app.picture import Plane
from edge_app.tracking.appearance import ROWS_PX, SIZE, root_histogram, search_window
from edge_app.vision.thog import Floats

Doubles = NDArray[np.float64]
LAYERS = 3
"""Each frame is annealed: diffuse, weigh and resample, with less noise each time."""
_COOLING = 0.4
_CALM_SPREAD = 0.3
"""A track that is predicted this well, in box heights, needs only half its particles."""
_SIZE_NOISE = 0.022
_LIKELIHOOD_VARIANCE = 0.008
_TEMPLATE_RENEWAL = 0.12
_RENEW_BELOW_DISTANCE = 0.36


@njit(cache=True, fastmath=True, error_model="numpy")
def _resample(particles: Doubles, coefficients: Doubles) -> None:
    """Systematic resampling, on a Gaussian likelihood of the T-HOG distance sqrt(1 - coefficient)."""
    weights, total = np.empty(len(particles)), 0.0
    for index, coefficient in enumerate(coefficients):
        weights[index] = np.exp((coefficient - 1) / _LIKELIHOOD_VARIANCE)
        total += weights[index]
    before, source, reached = particles.copy(), 0, weights[0]
    for index in range(len(particles)):
        while reached < total * (index + 0.5) / len(particles) and source < len(particles) - 1:
            source += 1
            reached += weights[source]
        for axis in range(4):
            particles[index, axis] = before[source, axis]


@njit(cache=True, fastmath=True, error_model="numpy")
def _recentre(particles: Doubles, mean: Doubles) -> None:
    for axis in range(4):
        for particle in particles:
            mean[axis] += particle[axis] / len(particles)
        for particle in particles:
            particle[axis] -= mean[axis]


@njit(cache=True, fastmath=True, error_model="numpy")
def _coefficient(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for index in range(len(a)):
        total += a[index] * b[index]
    return float(total)


@njit(cache=True, fastmath=True, error_model="numpy")
def follow(
    luma: Plane,
    chroma: Plane | None,
    poses: Doubles,
    spreads: Doubles,
    particles: Doubles,
    templates: Floats,
    noise: Doubles,
) -> tuple[Doubles, Doubles]:
    """Each track's mean offset, and its T-HOG distance there. Updates `particles` and `templates` in place.

    `spreads` are the doubts about position in box heights; `noise` is standard normal, `LAYERS` by particle by 4.
    """
    offsets, distances = np.zeros((len(poses), 4)), np.empty(len(poses))
    coefficients, looks = np.empty(particles.shape[1]), np.empty(SIZE, np.float32)
    for track in range(len(poses)):
        count = particles.shape[1] // 2 if spreads[track] < _CALM_SPREAD else particles.shape[1]
        cloud, template, mean, height = particles[track, :count], templates[track], offsets[track], poses[track, 3]
        window, columns, step_x, step_y = search_window(luma, chroma, poses[track], 2.2 * spreads[track] + 0.1)
        across, down = height / step_x, height / step_y
        for layer in range(LAYERS):
            spread = spreads[track] * _COOLING**layer
            for index in range(len(cloud)):
                zoom, squeeze = _SIZE_NOISE * noise[layer, index, 2], 0.3 * _SIZE_NOISE * noise[layer, index, 3]
                x, y = (
                    cloud[index, 0] + spread * noise[layer, index, 0],
                    cloud[index, 1] + spread * noise[layer, index, 1],
                )
                wider, taller = cloud[index, 2] + zoom + squeeze, cloud[index, 3] + zoom - squeeze
                cloud[index, 0], cloud[index, 1], cloud[index, 2], cloud[index, 3] = x, y, wider, taller
                root_histogram(
                    window, chroma, x * across, y * down, columns * (1 + wider), ROWS_PX * (1 + taller), looks
                )
                coefficients[index] = _coefficient(looks, template)
            _resample(cloud, coefficients[:count])
        _recentre(cloud, mean)
        root_histogram(
            window, chroma, mean[0] * across, mean[1] * down, columns * (1 + mean[2]), ROWS_PX * (1 + mean[3]), looks
        )
        distances[track] = np.sqrt(max(1 - _coefficient(looks, template), 0.0))
        if distances[track] < _RENEW_BELOW_DISTANCE:
            for index in range(SIZE):
                template[index] = np.sqrt(
                    (1 - _TEMPLATE_RENEWAL) * template[index] ** 2 + _TEMPLATE_RENEWAL * looks[index] ** 2
                )
    return offsets, distances
