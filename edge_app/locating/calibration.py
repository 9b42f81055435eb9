"""Reads `camera.fov_deg`: degrees, or a calibration as OpenCV's and ROS's tools save it."""

from __future__ import annotations

import math
from pathlib import Path

import cv2

from edge_app.errors import SignTrackError
from edge_app.locating.lens import Distortion, Lens

_MATRIX_NAMES = ("camera_matrix", "cameraMatrix", "Camera_Matrix", "K", "mtx")
_DISTORTION_NAMES = (
    "distortion_coefficients", "Distortion_Coefficients", "dist_coeffs", "dist_coeff", "distCoeffs", "D", "dist",
)  # fmt: skip
_FISHEYE_MODELS = ("equidistant", "fisheye")
_STANDARD_COUNTS, _FISHEYE_COUNT = (0, 4, 5, 8, 12, 14), 4
_MAX_BYTES = 16 << 20
"""OpenCV's sample also saves every corner that it found."""


def load_lens(fov_deg: float | str) -> Lens:
    if not isinstance(fov_deg, str):
        return Lens.with_field_of_view(fov_deg)
    try:
        storage = _parsed(Path(fov_deg))
        return _lens_in(storage)
    except OSError as error:
        raise SignTrackError(f"camera.fov_deg: calibration {fov_deg}: {error.strerror}") from error
    except (cv2.error, SystemError, UnicodeError) as error:  # OpenCV's constructor wraps its error in a SystemError
        raise SignTrackError(f"camera.fov_deg: calibration {fov_deg}: not YAML, XML or JSON from OpenCV") from error
    except ValueError as error:
        raise SignTrackError(f"camera.fov_deg: calibration {fov_deg}: {error}") from error


def _parsed(path: Path) -> cv2.FileStorage:
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise ValueError(f"it is over the limit of {_MAX_BYTES >> 20} MB")
    text = content.decode("utf-8-sig").lstrip()
    if not text.startswith(("%YAML", "<", "{")):  # ROS leaves out the first line, which OpenCV needs
        text = "%YAML:1.0\n" + text
    return cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)


def _flattened(node: cv2.FileNode) -> list[float]:
    if node.isMap():
        return _flattened(node.getNode("data"))
    if node.isSeq():
        return [number for index in range(node.size()) for number in _flattened(node.at(index))]
    if not (node.isInt() or node.isReal()) or not math.isfinite(node.real()):
        raise ValueError("it has something else where a number belongs")
    return [node.real()]


def _numbers(storage: cv2.FileStorage, *names: str) -> list[float]:
    """Under the first of these names that the file has."""
    return next((_flattened(node) for node in map(storage.getNode, names) if not node.empty()), [])


def _lens_in(storage: cv2.FileStorage) -> Lens:
    matrix = _numbers(storage, *_MATRIX_NAMES)
    if len(matrix) != 9:
        raise ValueError("it needs a camera_matrix of 3 by 3 numbers")
    focal_x, _, axis_x, _, focal_y, axis_y, *_ = matrix
    size = _numbers(storage, "image_width", "image_Width") + _numbers(storage, "image_height", "image_Height")
    if min(focal_x, focal_y, axis_x, axis_y, *size) <= 0:
        raise ValueError("its focal lengths, principal point and image size must be above 0")
    return Lens(
        (focal_x, focal_y), (axis_x, axis_y), (size[0], size[1]) if len(size) == 2 else None, _distortion_in(storage)
    )


def _distortion_in(storage: cv2.FileStorage) -> Distortion | None:
    coefficients = _numbers(storage, *_DISTORTION_NAMES)
    if any(_numbers(storage, "fisheye_model")) or storage.getNode("distortion_model").string() in _FISHEYE_MODELS:
        if len(coefficients) != _FISHEYE_COUNT:
            raise ValueError(f"a fisheye has {_FISHEYE_COUNT} distortion coefficients, not {len(coefficients)}")
        return Distortion.fisheye(coefficients)
    if len(coefficients) not in _STANDARD_COUNTS:
        raise ValueError(f"it has {len(coefficients)} distortion coefficients, and OpenCV gives 4, 5, 8, 12 or 14")
    return Distortion.standard(coefficients) if any(coefficients) else None
