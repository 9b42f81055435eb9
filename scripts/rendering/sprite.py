"""A flat object with transparency, and the truth about what is painted on it."""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np

from edge_app.vision.faces import Face, Mark
from scripts.rendering.lettering import BASELINE_PX, CAP_PX, Font, set_line

Colour = tuple[int, int, int]
SUBPIXEL_BITS = 4


def corners(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def regular_polygon(x: float, y: float, radius: float, sides: int, turn_deg: float) -> np.ndarray:
    angles = np.radians(turn_deg + np.arange(sides) * 360 / sides)
    return np.stack([x + radius * np.cos(angles), y + radius * np.sin(angles)], 1)


def bounds(points: np.ndarray) -> tuple[float, float, float, float]:
    (left, top), (right, bottom) = points.min(0), points.max(0)
    return float(left), float(top), float(right - left), float(bottom - top)


@dataclass
class Sprite:
    """`pixels` is BGRA with the colour premultiplied, so that resampling leaves no fringe."""

    pixels: np.ndarray
    face: Face = Face.NOT_A_SIGN
    value: int | None = None
    words: list[tuple[str, np.ndarray]] = field(default_factory=list)
    in_the_clear: np.ndarray | None = None
    """The corners of the larger part that nothing covers."""
    marks: list[tuple[Mark, np.ndarray]] = field(default_factory=list)
    """The pictograms, each with its corners."""
    face_corners: np.ndarray | None = None
    """Where the face is, on a sprite that holds more than the face."""

    @classmethod
    def blank(cls, width: float, height: float, face: Face, value: int | None = None) -> Sprite:
        return cls(np.zeros((round(height), round(width), 4), np.uint8), face, value)

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def face_outline(self) -> np.ndarray:
        """Points around the face."""
        if self.face_corners is not None:
            return self.face_corners
        alpha = np.ascontiguousarray(self.pixels[::2, ::2, 3] > 127).view(np.uint8)
        contours, _ = cv2.findContours(alpha, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return np.concatenate(contours)[:, 0] * 2.0 + 1

    def mark(self, kind: Mark, x: float, y: float, width: float, height: float) -> None:
        self.marks.append((kind, corners(x - width / 2, y - height / 2, x + width / 2, y + height / 2)))

    def round_off(self, diameter_px: int) -> None:
        """Rounds the sharp corners of the outline."""
        brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter_px, diameter_px))
        kept = cv2.morphologyEx(self.pixels[..., 3], cv2.MORPH_OPEN, brush, borderValue=0)
        self.pixels[kept == 0] = 0

    def stencil(self, mask: np.ndarray, left: int, top: int, colour: Colour) -> bool:
        """Paints through `mask`. False if it falls outside the sprite."""
        target = self.pixels[max(top, 0) : top + mask.shape[0], max(left, 0) : left + mask.shape[1]]
        mask = mask[max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
        if mask.size:
            alpha = mask.astype(np.float32) / 255
            ink = np.empty_like(target)
            ink[:] = (*colour, 255)
            target[:] = cv2.blendLinear(ink, target, alpha, 1 - alpha)
        return bool(mask.size)

    def polygon(self, points: np.ndarray | list[tuple[float, float]], colour: Colour) -> None:
        fixed = np.round((np.asarray(points) - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(self.pixels, [fixed], (*colour, 255), cv2.LINE_AA, SUBPIXEL_BITS)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self.polygon(regular_polygon(x, y, radius, 48, 0), colour)

    def stroke(self, start: tuple[float, float], end: tuple[float, float], width: float, colour: Colour) -> None:
        a, b = np.array(start, float), np.array(end, float)
        across = (b - a)[::-1] * (1, -1) * width / 2 / max(np.linalg.norm(b - a), 1e-6)
        self.polygon(np.array([a + across, b + across, b - across, a - across]), colour)

    def arrow(self, x: float, y: float, length: float, heading_deg: float, colour: Colour) -> None:
        along = np.array([np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))]) * length
        self.stroke(tuple((x, y) - along / 2), tuple((x, y) + along / 4), length * 0.2, colour)
        self.polygon(regular_polygon(*((x, y) + along * 0.2), length * 0.32, 3, heading_deg), colour)

    def board(self, inset: float, radius: float, colour: Colour) -> None:
        """A rounded rectangle `inset` pixels inside the sprite's edge."""
        near, right, bottom = inset + radius, self.width - inset - radius, self.height - inset - radius
        centres = ((right, bottom), (near, bottom), (near, near), (right, near))
        arcs = [regular_polygon(*centre, radius, 16, 90 * i)[:5] for i, centre in enumerate(centres)]
        self.polygon(np.concatenate(arcs), colour)

    def write(
        self,
        text: str,
        font: Font,
        centre: tuple[float, float],
        cap_px: float,
        max_width: float,
        colour: Colour,
        tracking: float = 0.04,
        space: float = 0.5,
        thicken_px: int = 0,
    ) -> None:
        """Centre a line's capitals on `centre`, narrowing it if it would pass `max_width`."""
        line = set_line(text, font, tracking, space)
        if thicken_px:
            line.mask = cv2.dilate(line.mask, np.ones((thicken_px + 1,) * 2, np.uint8))
        scale_x = min(cap_px / CAP_PX, max_width / line.mask.shape[1])
        scale = np.array([scale_x, min(cap_px / CAP_PX, scale_x * 1.9)])
        size = np.maximum(np.round(scale * line.mask.shape[::-1]).astype(int), 1)
        mask = cv2.resize(line.mask, size, interpolation=cv2.INTER_AREA if scale_x < 0.7 else cv2.INTER_LINEAR)
        left, top = round(centre[0] - size[0] / 2), round(centre[1] - (BASELINE_PX - CAP_PX / 2) * scale[1])
        if self.stencil(mask, left, top, colour):
            self.words += [(word, corners(*box) * scale + (left, top)) for word, box in line.words]

    def add(
        self, other: Sprite, x: float, y: float, width: float, as_face: bool = False, labelled: bool = True
    ) -> None:
        """Paint `other`, `width` pixels wide, centred on (x, y). With `as_face`, its face becomes this sprite's."""
        matrix = placement(other, (x, y), width)
        paste(self.pixels, other, matrix)
        if labelled:
            self.words += [(word, project(quad, matrix)) for word, quad in other.words]
            self.marks += [(kind, project(quad, matrix)) for kind, quad in other.marks]
        if as_face:
            self.face, self.value, self.face_corners = other.face, other.value, project(other.face_outline, matrix)

    def extent(self, matrix: np.ndarray) -> tuple[float, float, float, float]:
        """The box around the whole sprite once it is placed."""
        return bounds(project(corners(0, 0, self.width, self.height), matrix))

    def outline(self, matrix: np.ndarray) -> tuple[float, float, float, float]:
        """The box around the face once it is placed."""
        return bounds(project(self.face_outline, matrix))


def placement(
    sprite: Sprite,
    centre: tuple[float, float],
    width: float,
    roll_deg: float = 0.0,
    squeeze: float = 1.0,
    shear: tuple[float, float] = (0.0, 0.0),
) -> np.ndarray:
    """The affine map that shows a sprite `width` pixels wide, then turns it away from the viewer."""
    cos, sin = np.cos(np.radians(roll_deg)), np.sin(np.radians(roll_deg))
    linear = np.array([[cos, -sin], [sin, cos]]) @ [[squeeze, shear[0]], [shear[1], 1]] * width / sprite.width
    return np.column_stack([linear, centre - linear @ (sprite.width / 2, sprite.height / 2)])


def project(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:, :2].T + matrix[:, 2]


def paste(
    image: np.ndarray, sprite: Sprite, matrix: np.ndarray, light: tuple[float, ...] = (1, 1, 1), haze: float = 0
) -> None:
    """Composite a placed sprite, lit by a gain for each channel and veiled by `haze` grey levels."""
    x, y, width, height = sprite.extent(matrix)
    left, top = max(int(x) - 1, 0), max(int(y) - 1, 0)
    target = image[top : max(int(y + height) + 2, 0), left : max(int(x + width) + 2, 0)]
    if not target.size:
        return
    pixels, linear = sprite.pixels, matrix[:, :2]
    while abs(np.linalg.det(linear)) < 0.4 and min(pixels.shape[:2]) > 3:  # avoid aliasing
        even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels, linear = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), linear * 2
    shift = matrix[:, 2] - (left, top) + linear @ (0.5, 0.5) - 0.5
    warped = cv2.warpAffine(pixels, np.column_stack([linear, shift]), target.shape[1::-1])
    channels = image.shape[2]
    lighting = np.diag([*light, 1.0])
    lighting[:3, 3] = haze / 255
    keep = cv2.merge([255 - warped[..., 3]] * channels)
    target[:] = cv2.add(cv2.multiply(target, keep, scale=1 / 255), cv2.transform(warped, lighting[:channels]))
