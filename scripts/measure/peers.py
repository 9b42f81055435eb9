"""What SignTrack is measured against, each on one thread. A reader takes BGR pixels and gives words and signs."""

from __future__ import annotations

import argparse
import runpy
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import msgspec
import numpy as np

from edge_app.config import Config
from edge_app.picture import Picture
from edge_app.runtime.still import StillReader
from edge_app.runtime.supervisor import compile_kernels

Output = dict[str, Any]
Reader = Callable[[np.ndarray], tuple[Output, float]]
"""Also gives the milliseconds of CPU that it took, decoding aside."""


def timed(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    started = time.process_time()
    return work(*arguments), (time.process_time() - started) * 1000


def signtrack() -> Reader:
    compile_kernels()
    still_reader = StillReader(Config(region="DE"))

    def read(bgr: np.ndarray) -> tuple[Output, float]:
        (words, signs), cpu_ms = timed(lambda: still_reader(Picture.from_bgr(bgr)))
        return msgspec.to_builtins({"words": words, "signs": signs}), cpu_ms

    return read


def paddle(size: str) -> Reader:
    """It boxes lines, which are shared out to words by their letters. It is fed BMP: nothing to decode."""
    from faster_paddle import OcrEngine

    engine = OcrEngine(model_size=size, threads=1)

    def read(bgr: np.ndarray) -> tuple[Output, float]:
        (result, cpu_ms), words = timed(engine.ocr, cv2.imencode(".bmp", bgr)[1].tobytes()), []
        for line in result["bounds"].values():
            (left, top), (right, bottom), place = line["topLeftCoord"], line["bottomRightCoord"], 0
            letter = (right - left) / max(len(line["text"]), 1)
            for word in line["text"].split(" "):
                if word:
                    words.append({"box": [left + place * letter, top, len(word) * letter, bottom - top], "text": word})
                place += len(word) + 1
        return {"words": words}, cpu_ms

    return read


def opencv_swt() -> Reader:
    """Both polarities; it finds boxes and reads nothing."""
    if not hasattr(cv2, "text"):
        raise SystemExit("cv2.text is missing: install opencv-contrib-python-headless in place of the plain wheel")

    def read(bgr: np.ndarray) -> tuple[Output, float]:
        found, cpu_ms = timed(lambda: [cv2.text.detectTextSWT(bgr, dark)[2] for dark in (True, False)])
        boxes = [box for chains in found if chains is not None for box in chains.reshape(-1, 4).tolist()]
        return {"words": [{"box": box, "text": None} for box in boxes]}, cpu_ms

    return read


READERS: dict[str, Callable[[], Reader]] = {
    "signtrack": signtrack,
    "tiny": lambda: paddle("tiny"),
    "small": lambda: paddle("small"),
    "opencv_swt": opencv_swt,
}


def make_parser(description: str | None, names: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("scorer", type=Path, help="the sets' score.py")
    parser.add_argument("--readers", nargs="+", choices=READERS, default=names)
    return parser


def set_up(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, dict[str, Any], dict[str, Reader]]:
    """The options, the scorer's functions and the readers, warmed."""
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    readers = {name: READERS[name]() for name in arguments.readers}
    for read in readers.values():
        read(cv2.putText(np.zeros((200, 400, 3), np.uint8), "Warm up", (20, 120), 0, 2, (255, 255, 255), 5))
    return arguments, runpy.run_path(str(arguments.scorer)), readers
