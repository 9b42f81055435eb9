"""Image files."""

from __future__ import annotations

import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edge_app.errors import SignTrackError
from edge_app.picture import Picture

MAX_PIXELS = 120_000_000
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "PPM", "AVIF", "JPEG2000")
SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".ppm", ".pgm", ".avif", ".jp2")


def _eight_bit_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # sensors fill anything from 10 to 16 of the bits
        levels = np.asarray(image, np.float32)
        return Image.fromarray(cv2.convertScaleAbs(levels, alpha=255 / max(float(levels.max()), 1e-6))).convert("RGB")
    if image.has_transparency_data:  # on mid-grey, both black and white lettering shows
        return Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image.convert("RGBA")).convert("RGB")
    return image if image.mode == "RGB" else image.convert("RGB")


def load_still(path: Path) -> Picture:
    """The picture as a viewer shows it: upright, whatever its depth or channels."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow's own size warning starts below our limit
            with Image.open(path, formats=_FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                ImageOps.exif_transpose(image, in_place=True)
                return Picture.from_bgr(
                    np.asarray(cv2.cvtColor(np.asarray(_eight_bit_rgb(image)), cv2.COLOR_RGB2BGR), np.uint8)
                )
    except Image.DecompressionBombError as error:
        raise SignTrackError(f"{path}: the picture is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise SignTrackError(f"{path}: {'not an image' if path.stat().st_size else 'the file is empty'}") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise SignTrackError(
            f"{path}: {getattr(error, 'strerror', None) or f'damaged or truncated image ({error})'}"
        ) from error
