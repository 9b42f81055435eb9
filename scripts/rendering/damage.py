"""What lenses, weather, sensors and codecs do to a picture. Works on grey and on BGR."""

from __future__ import annotations

from functools import cache
from random import Random

import cv2
import numpy as np


@cache
def _noise_field() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(1 << 23, np.float32)


def noise(rng: Random, shape: tuple[int, ...]) -> np.ndarray:
    """A window on one stored field, which is far cheaper than drawing new numbers."""
    count = int(np.prod(shape))
    start = rng.randrange(len(_noise_field()) - count)
    return _noise_field()[start : start + count].reshape(shape)


def motion_blur(image: np.ndarray, length_px: float, heading_deg: float) -> np.ndarray:
    reach = int(length_px / 2) + 1
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    steps = np.linspace(-length_px / 2, length_px / 2, 4 * reach)
    heading = np.radians(heading_deg)
    rows, columns = (np.round(reach + steps * axis).astype(int) for axis in (np.sin(heading), np.cos(heading)))
    np.add.at(kernel, (rows, columns), 1 / len(steps))
    return cv2.filter2D(image, -1, kernel)


def compress(image: np.ndarray, quality: int) -> np.ndarray:
    return cv2.imdecode(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1], cv2.IMREAD_UNCHANGED)


def shade(rng: Random, image: np.ndarray, strength: float) -> np.ndarray:
    """Patches of shadow or glare."""
    cells = rng.randint(2, 6)
    field = np.clip(noise(rng, (cells, cells)) * strength * 128 + 128, 30, 255).astype(np.uint8)
    field = cv2.resize(field, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    field = cv2.merge([field] * 3) if image.ndim == 3 else field
    if rng.random() < 0.6:
        return cv2.multiply(image, field, scale=1 / 128)
    return cv2.addWeighted(image, 0.7, field, 0.55, 0)


def bend(rng: Random, image: np.ndarray, reach_px: float) -> np.ndarray:
    """Awnings, arches and hand-set letters."""
    columns = rng.randint(3, 3 + 2 * image.shape[1] // len(image))
    return _displace(image, noise(rng, (2, columns, 2)) * np.float32(reach_px))


def _displace(image: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    field = cv2.resize(shifts, (width, height), interpolation=cv2.INTER_CUBIC)
    field[..., 0] += np.arange(width, dtype=np.float32)
    field[..., 1] += np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(image, field, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def twigs(rng: Random, bgr: np.ndarray, sign_px: float) -> np.ndarray:
    """Twigs, wires, scratches or their shadows, too thin to hide a digit of a sign this wide."""
    crossed, colour = bgr.copy(), (rng.choice((10, 10, rng.randrange(256))),) * 3
    for _ in range(rng.choice((1, 1, 3, 6))):
        ends = [(rng.randrange(bgr.shape[1]), rng.randrange(len(bgr))) for _ in range(2)]
        cv2.line(crossed, *ends, colour, 1, cv2.LINE_AA)
    opacity = min(sign_px / 65, 1.0) * rng.uniform(0.5, 1)
    return cv2.addWeighted(crossed, opacity, bgr, 1 - opacity, 0)


def rain(rng: Random, image: np.ndarray, strength: float) -> np.ndarray:
    """Mist, streaks, and water on the windscreen."""
    drops = (noise(rng, image.shape[:2]) > rng.uniform(2.0, 2.9)).astype(np.float32)
    length_px = rng.uniform(3, 22)
    streaks = motion_blur(drops, length_px, rng.gauss(90, 20)) * length_px * strength * rng.uniform(0.1, 0.9)
    if rng.random() < 0.6:
        cells = [max(round(side / rng.uniform(10, 30)), 2) for side in image.shape[:2]]
        image = _displace(image, noise(rng, (*cells, 2)) * np.float32(strength * rng.uniform(0.3, 1.1)))
    clear = rng.uniform(0.5, 1)
    veil = streaks * (clear * min(float(image[::4, ::4].std()) * 2 + 8, 80)) + (1 - clear) * rng.uniform(60, 200)
    return cv2.addWeighted(image, clear, cv2.merge([veil] * 3) if image.ndim == 3 else veil, 1, 0, dtype=cv2.CV_8U)


def expose(rng: Random, image: np.ndarray) -> np.ndarray:
    """Exposure, gamma, veiling light and white balance."""
    gain = rng.uniform(0.12, 0.6) if rng.random() < 0.2 else rng.uniform(0.7, 1.35)
    veil = rng.uniform(0, 90) if rng.random() < 0.2 else 0
    curve = np.linspace(0, 1, 256) ** rng.uniform(0.7, 1.4) * gain * (255 - veil) + veil * min(gain, 1)
    if image.ndim == 2:
        return cv2.LUT(image, np.clip(curve, 0, 255).astype(np.uint8))
    balance = [rng.uniform(0.85, 1.15), 1, rng.uniform(0.85, 1.15)]
    image = cv2.LUT(image, np.clip(curve[:, None] * balance, 0, 255).astype(np.uint8)[None])
    saturation = rng.uniform(0.35, 1.25)
    return cv2.transform(image, np.eye(3) * saturation + (1 - saturation) / 3)


def degrade(rng: Random, image: np.ndarray, blur_px: float) -> np.ndarray:
    """A random camera. `blur_px` is the widest Gaussian blur that leaves the subject legible."""
    if rng.random() < 0.3:
        image = shade(rng, image, rng.uniform(0.1, 0.4))
    draw = rng.random()
    if draw < 0.5:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, max(blur_px, 0.31)))
    elif draw < 0.76:
        image = motion_blur(image, rng.uniform(1, 1 + blur_px * rng.choice((3, 4.6))), rng.gauss(0, 35))
    if rng.random() < 0.08:
        image = rain(rng, image, min(blur_px / 1.5, 1.2))
    image = expose(rng, image)
    if rng.random() < 0.2:  # dashcams sharpen hard
        amount = rng.uniform(0.4, 1.5)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 1.2), -amount, 0)
    if rng.random() < 0.5:
        sigma = rng.uniform(0.01, 0.14) * float(image[::4, ::4].std())
        image = cv2.addWeighted(image, 1, noise(rng, image.shape), sigma, 0, dtype=cv2.CV_8U)
    return compress(image, round(rng.triangular(8, 95, 50))) if rng.random() < 0.6 else image
