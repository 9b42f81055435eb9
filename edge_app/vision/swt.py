"""The stroke width transform (Epshtein, Ofek and Wexler, 2010)."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from edge_app.picture import Plane

Widths = NDArray[np.float32]
_OPPOSITE_COSINE = -0.5
"""The far edge must face back within 60°. The published 30° leaves holes at every joint and serif."""
_MIN_EDGE_STRENGTH = 24.0


class Edges(NamedTuple):
    mask: Plane
    dx: NDArray[np.int16]
    dy: NDArray[np.int16]


def find_edges(luma: Plane, strength: float) -> Edges:
    """Canny edges. `strength` is the Sobel magnitude that starts one; a step of n grey levels gives about 3n."""
    smooth = cv2.GaussianBlur(luma, (3, 3), 0)
    dx, dy = (np.asarray(d, np.int16) for d in cv2.spatialGradient(smooth))
    high = max(strength, _MIN_EDGE_STRENGTH)
    return Edges(np.asarray(cv2.Canny(dx, dy, high / 2, high, L2gradient=True), np.uint8), dx, dy)


@njit(cache=True)
def _cast_rays(edges: Edges, direction: float, longest_px: float, widths: Widths) -> NDArray[np.float32]:
    """Writes each ray's length along it. Returns rows of start x, y, step x, y, step count and length."""
    (rows, columns), mask = widths.shape, edges.mask
    rays, count = np.empty((np.count_nonzero(edges.mask), 6), np.float32), 0
    for y in range(rows):
        for x in range(columns):
            if not mask[y, x]:
                continue
            gx, gy = np.float32(edges.dx[y, x]), np.float32(edges.dy[y, x])
            major, magnitude = max(abs(gx), abs(gy)), np.sqrt(gx * gx + gy * gy)
            step_x, step_y, step_px = direction * gx / major, direction * gy / major, magnitude / major
            last_y = y
            for step in range(1, int(longest_px / step_px) + 1):
                at_x, at_y = int(x + 1.5 + step * step_x) - 1, int(y + 1.5 + step * step_y) - 1
                if not (0 <= at_x < columns and 0 <= at_y < rows):
                    break
                # A diagonal step can slip between two pixels of a diagonal edge.
                here, beside = mask[np.uint32(at_y), np.uint32(at_x)], mask[np.uint32(last_y), np.uint32(at_x)]
                hit_y, last_y = at_y if here else last_y, at_y
                if not here | beside or (step == 1 and not here):
                    continue
                hx, hy = np.float32(edges.dx[hit_y, at_x]), np.float32(edges.dy[hit_y, at_x])
                cosine = (gx * hx + gy * hy) / (magnitude * np.sqrt(hx * hx + hy * hy))
                if step == 1 and cosine > 0:  # still on the edge that it left
                    continue
                if cosine < _OPPOSITE_COSINE:
                    ray = rays[count]
                    ray[0], ray[1], ray[2], ray[3], ray[4] = x + 0.5, y + 0.5, step_x, step_y, step
                    ray[5] = step * step_px
                    _lower(widths, ray, ray[5])
                    count += 1
                break
    return rays[:count]


@njit(cache=True)
def _lower(widths: Widths, ray: NDArray[np.float32], width: np.float32) -> None:
    for step in range(int(ray[4]) + 1):
        y, x = _along(widths, ray, step)
        widths[y, x] = min(widths[y, x], width) if widths[y, x] else width


@njit(cache=True)
def _along(widths: Widths, ray: NDArray[np.float32], step: int) -> tuple[np.uint32, np.uint32]:
    """Unsigned, which spares numba a check for negative indices at every pixel."""
    y, x = ray[1] + np.float32(step) * ray[3], ray[0] + np.float32(step) * ray[2]
    return np.uint32(min(int(y), widths.shape[0] - 1)), np.uint32(min(int(x), widths.shape[1] - 1))


@njit(cache=True)
def stroke_widths(edges: Edges, dark_on_light: bool, longest_px: float) -> Widths:
    """The width of the stroke through each pixel, or zero."""
    widths = np.zeros(edges.mask.shape, np.float32)
    rays = _cast_rays(edges, -1.0 if dark_on_light else 1.0, longest_px, widths)
    met = np.empty(int(longest_px) + 2, np.float32)
    for ray in rays:  # the median pass: a ray along a stroke or into a corner is too long
        count, narrower = int(ray[4]) + 1, 0
        for step in range(count):
            narrower += widths[_along(widths, ray, step)] < ray[5]
        if narrower <= count // 2:  # most rays are their own median, and need no sorting
            continue
        for step in range(count):
            width, place = widths[_along(widths, ray, step)], step
            while place and met[place - 1] > width:
                met[place] = met[place - 1]
                place -= 1
            met[place] = width
        if met[count // 2] < met[count - 1]:
            _lower(widths, ray, met[count // 2])
    return widths
