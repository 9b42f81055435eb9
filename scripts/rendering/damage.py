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
    """A smooth, random displacement: awnings, arches and hand-set letters."""
    height, width = image.shape[:2]
    field = noise(rng, (2, rng.randint(3, 3 + 2 * width // height), 2)) * np.float32(reach_px)
    field = cv2.resize(field, (width, height), interpolation=cv2.INTER_CUBIC)
    field[..., 0] += np.arange(width, dtype=np.float32)
    field[..., 1] += np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(image, field, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def expose(rng: Random, image: np.ndarray) -> np.ndarray:
    """Exposure, gamma, veiling light and white balance."""
    gain = rng.uniform(0.15, 0.6) if rng.random() < 0.2 else rng.uniform(0.7, 1.35)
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
    elif draw < 0.72:
        image = motion_blur(image, rng.uniform(1, 1 + blur_px * 3), rng.gauss(0, 35))
    image = expose(rng, image)
    if rng.random() < 0.2:  # dashcams sharpen hard
        amount = rng.uniform(0.4, 1.5)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 1.2), -amount, 0)
    if rng.random() < 0.5:
        sigma = rng.uniform(0.01, 0.14) * float(image[::4, ::4].std())
        image = cv2.addWeighted(image, 1, noise(rng, image.shape), sigma, 0, dtype=cv2.CV_8U)
    return compress(image, rng.randint(22, 92)) if rng.random() < 0.6 else image
