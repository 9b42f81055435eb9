"""Where the pictures of `--annotate` and `--explain` go."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

import cv2
from PIL import Image

from edge_app.errors import SignTrackError
from edge_app.output_file import replacing
from edge_app.picture import Plane

_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
_QUICK_AND_SHARP = {"quality": 90, "subsampling": 0, "compress_level": 1}
PICTURE_SUFFIXES = tuple(_FORMATS)
VIDEO_CONTAINERS = {".mp4": "mp4", ".mkv": "matroska", ".mov": "mov"}
VIDEO_SUFFIXES = tuple(VIDEO_CONTAINERS)
ANNOTATED_VIDEO = ".annotated.mp4"


def output_paths(out: str, names: Sequence[str], file_suffixes: Sequence[str], ending: str) -> list[Path]:
    """`out` itself if it names a file. In a folder, each input keeps the part of its path that tells it apart."""
    target = Path(out)
    if re.fullmatch(r"\.[A-Za-z]\w{1,3}", target.suffix) and not (target.is_dir() or out.endswith("/")):
        if target.suffix.lower() not in file_suffixes:
            raise SignTrackError(f"{out}: give a folder, or a file that ends in one of {', '.join(file_suffixes)}")
        if len(names) > 1:
            raise SignTrackError(f"{out} is one file, and there are {len(names)} inputs; give a folder")
        return [target]
    sources = [Path(os.path.abspath(name)) for name in names]  # noqa: PTH100 - a link keeps its own name
    root = os.path.commonpath([source.parent for source in sources])
    paths, taken = [], set()
    for source in sources:
        stem = os.path.relpath(source.parent / (source.stem or "root"), root)
        choices = itertools.chain([stem], (f"{stem}~{number}" for number in itertools.count(2)))
        free = next(choice for choice in choices if choice.casefold() not in taken)  # memory cards ignore case
        taken.add(free.casefold())
        paths.append(target / f"{free}{ending}")
    return paths


def save_picture(bgr: Plane, path: Path) -> None:
    rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)  # several times faster than a reversed view
    with replacing(path) as partial:
        Image.fromarray(rgb).save(partial, _FORMATS[path.suffix.lower()], **_QUICK_AND_SHARP)
