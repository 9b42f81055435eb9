"""From boxes in the picture to directions from the camera."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_app.geometry import Box
from edge_app.picture import Size

Points = NDArray[np.complex128]
"""Right and down from the optical axis, as x + iy in focal lengths."""
Sight = tuple[float, float, float]
"""A box's bearing in radians, positive to the left; its height; and that of its lower edge above the camera.

Heights are shares of its distance over the ground, which turning the camera does not change.
"""
_WIDEST_DEG = 85.0
_TABLE_ROWS = 1024
_NEAR_THE_MIDDLE = 0.1
"""In picture widths: how far an optical axis may lie from the middle."""


class Distortion:
    """Undoes OpenCV's lens models by a table. OpenCV's own few iterations fall short at the edge of a wide lens."""

    def __init__(self, bent_radius: Callable[[NDArray[np.float64]], NDArray[np.float64]], tangential: complex) -> None:
        angles = np.linspace(0, math.radians(_WIDEST_DEG), _TABLE_ROWS)
        radii = bent_radius(angles)
        rising = np.logical_and.accumulate(np.diff(radii, prepend=-1) > 0)  # a polynomial turns back past the picture
        self._radii, self._angles, self._tangential = radii[rising], angles[rising], tangential

    @classmethod
    def standard(cls, coefficients: Sequence[float]) -> Distortion:
        """The thin-prism and tilt terms, which follow the first eight, are left out."""
        k1, k2, p1, p2, k3, k4, k5, k6, *_ = *coefficients, *[0.0] * 8

        def bent_radius(angles: NDArray[np.float64]) -> NDArray[np.float64]:
            radii = np.tan(angles)
            return np.asarray(radii * np.polyval([k3, k2, k1, 1], radii**2) / np.polyval([k6, k5, k4, 1], radii**2))

        return cls(bent_radius, complex(p2, p1))

    @classmethod
    def fisheye(cls, coefficients: Sequence[float]) -> Distortion:
        return cls(lambda angles: angles * np.polyval([*reversed(coefficients), 1], angles**2), 0j)

    def undone(self, points: Points) -> Points:
        rough, tangential = self._radially_undone(points), self._tangential
        if not tangential:
            return rough
        return self._radially_undone(points - 2 * tangential * np.abs(rough) ** 2 - tangential.conjugate() * rough**2)

    def _radially_undone(self, points: Points) -> Points:
        radii = np.abs(points) + 1e-12
        return np.asarray(points * (np.tan(np.interp(radii, self._radii, self._angles)) / radii))


@dataclass(frozen=True)
class Lens:
    """In the pixels of a picture of `size`. A calibration may not say what size that was."""

    focal_px: tuple[float, float]
    axis_px: tuple[float, float]
    size: tuple[float, float] | None
    distortion: Distortion | None = None

    @classmethod
    def with_field_of_view(cls, fov_deg: float) -> Lens:
        focal = 0.5 / math.tan(math.radians(fov_deg / 2))
        return cls((focal, focal), (0.5, 0.5), (1.0, 1.0))

    @property
    def pinhole_fov_deg(self) -> float:
        """That of a lens with no distortion, and the same scale in the middle of the picture."""
        half_width = self.size[0] / 2 if self.size else self.axis_px[0]
        return 2 * math.degrees(math.atan(half_width / self.focal_px[0]))

    def sights(self, boxes: Sequence[Box], size: Size) -> list[Sight]:
        """A picture of another size is taken to show the same width, and to be cropped evenly above and below."""
        own_width, own_height = self.size or self._likely_size(size)
        scale = size[0] / own_width
        focal_x, focal_y = self.focal_px[0] * scale, self.focal_px[1] * scale
        axis_x, axis_y = self.axis_px[0] * scale, size[1] / 2 + (self.axis_px[1] - own_height / 2) * scale
        edges = [
            ((x + width / 2 - axis_x) / focal_x, (y - axis_y) / focal_y, (y + height - axis_y) / focal_y)
            for x, y, width, height in boxes
        ]
        if self.distortion and edges:
            across, tops, bottoms = np.array(edges).T
            top, middle, bottom = self.distortion.undone(across + 1j * np.array([tops, (tops + bottoms) / 2, bottoms]))
            edges = list(zip(middle.real.tolist(), top.imag.tolist(), bottom.imag.tolist(), strict=True))
        return [
            (math.atan(-across), (bottom - top) / (slant := math.hypot(1, across)), -bottom / slant)
            for across, top, bottom in edges
        ]

    def _likely_size(self, size: Size) -> tuple[float, float]:
        is_of_this_size = abs(self.axis_px[0] / size[0] - 0.5) < _NEAR_THE_MIDDLE
        return size if is_of_this_size else (2 * self.axis_px[0], 2 * self.axis_px[1])
