"""A user's own recogniser in PP-OCR format, for scripts that the shipped reader lacks."""

from __future__ import annotations

import math
from collections.abc import Collection
from pathlib import Path

import numpy as np

from edge_app.errors import SignTrackError
from edge_app.geometry import Box
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.reading.ctc import Beliefs, Decoder
from edge_app.reading.reader import Reader

_METADATA_KEY = "character"
"""Where RapidOCR's exports keep their list."""


def _only(folder: Path, pattern: str) -> Path:
    paths = sorted(folder.glob(pattern))
    if len(paths) != 1:
        raise SignTrackError(f"recogniser {folder}: must be a folder with one {pattern[1:]} file, and has {len(paths)}")
    return paths[0]


def _character_list(model: Model, path: Path) -> tuple[str, str]:
    """The model's own list, or else the one beside it; and what to call it."""
    if _METADATA_KEY in model.metadata:
        return model.metadata[_METADATA_KEY], f"the metadata of {path}"
    if not any(path.parent.glob("*.txt")):
        raise SignTrackError(f"recogniser {path}: it has no characters in its metadata, and no .txt list beside it")
    listing = _only(path.parent, "*.txt")
    try:
        return listing.read_text("utf-8-sig"), str(listing)
    except (OSError, UnicodeDecodeError) as error:
        raise SignTrackError(f"character list {listing}: {error}") from error


class PaddleReader(Reader):
    """A folder with one PP-OCR recogniser (`.onnx`). Its characters are listed one to a line."""

    _HEIGHT_PX, _MAX_WIDTH_PX = 48, 960

    def __init__(self, folder: Path, threads: int, legends: Collection[str] = ()) -> None:
        path = _only(folder, "*.onnx")
        model = Model(path, threads)
        listing, source = _character_list(model, path)
        characters = listing.replace("\r\n", "\n").strip("\n").split("\n")
        super().__init__(model, Decoder([*characters, " "], legends))
        blank = Picture.from_bgr(np.zeros((2, 2, 3), np.uint8))
        classes = self._run(blank, (0, 0, 4, 2), 0.0).shape[1]
        if classes - len(characters) not in (1, 2):  # the blank, and in most models a space
            raise SignTrackError(f"{source} lists {len(characters)} characters, but {path.name} has {classes} outputs")

    def _run(self, picture: Picture, box: Box, slope: float) -> Beliefs:
        *_, fixed_height, fixed_width = self.model.input_shape
        height = fixed_height if isinstance(fixed_height, int) else self._HEIGHT_PX
        room = fixed_width if isinstance(fixed_width, int) else self._MAX_WIDTH_PX
        width = min(max(round(height * box[2] / box[3] / 8), 2) * 8, room)
        bgr = picture.patch(box, (width, height), slope).to_bgr().transpose(2, 0, 1).astype(np.float32) / 127.5 - 1
        padded = np.pad(bgr, ((0, 0), (0, 0), (0, room - width if isinstance(fixed_width, int) else 0)))
        beliefs = self.model(padded[None])[0][0]
        return np.asarray(beliefs[: math.ceil(len(beliefs) * width / padded.shape[2])])

    def beliefs(self, picture: Picture, box: Box, slope: float) -> Beliefs:
        beliefs = self._run(picture, box, slope)
        return np.pad(beliefs, ((0, 0), (0, len(self.decode.characters) - beliefs.shape[1])))
