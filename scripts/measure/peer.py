"""SignTrack and PP-OCRv6 side by side on the `check` splits and the drives, one thread each."""

from __future__ import annotations

import argparse
import itertools
import json
import runpy
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import msgspec
import numpy as np
from faster_paddle import OcrEngine

from edge_app.camera.files import play
from edge_app.camera.stills import load_still
from edge_app.config import CameraConfig, Config
from edge_app.geometry import iou
from edge_app.runtime.replay import replay
from edge_app.runtime.still import StillReader
from edge_app.runtime.supervisor import compile_kernels
from scripts.training.datasets import labels

SETS = ("gtsdb", "us_limits", "eu_limits", "icdar2003", "svt")
PEER_FRAME_STEP = 30


def timed(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    started = time.process_time()
    return work(*arguments), (time.process_time() - started) * 1000


def peer_words(engine: OcrEngine, bgr: np.ndarray) -> tuple[list[dict[str, Any]], float]:
    """The peer boxes lines, which are shared out to words by their letters. It is fed BMP: nothing to decode."""
    result, cpu_ms = timed(engine.ocr, cv2.imencode(".bmp", bgr)[1].tobytes())
    words = []
    for line in result["bounds"].values():
        (left, top), (right, bottom), place = line["topLeftCoord"], line["bottomRightCoord"], 0
        letter = (right - left) / max(len(line["text"]), 1)
        for word in line["text"].split(" "):
            words += [{"box": [left + place * letter, top, len(word) * letter, bottom - top], "text": word}] * bool(
                word
            )
            place += len(word) + 1
    return words, cpu_ms


def compare_stills(folder: Path, score: Callable[..., Any], read: StillReader, peer: OcrEngine) -> dict[str, Any]:
    truth, ours, theirs, ours_ms, theirs_ms, covered = list(labels(folder, "check")), [], [], 0.0, 0.0, []
    for label in truth:
        picture = load_still(folder / label["image"])
        (words, signs), cpu_ms = timed(read, picture)
        ours.append(msgspec.to_builtins({"image": label["image"], "words": words, "signs": signs}))
        words, peer_ms = peer_words(peer, cv2.imread(str(folder / label["image"])))
        theirs.append({"image": label["image"], "words": words})
        ours_ms, theirs_ms = ours_ms + cpu_ms, theirs_ms + peer_ms
        scored = [sign["box"] for sign in label.get("signs", []) if not sign.get("ignore")]
        regions = read.examine(picture).signs if scored else []
        covered += [any(iou(box, region.box) > 0.5 for region in regions) for box in scored]
    return {
        "set": folder.name,
        "signtrack": score(truth, ours) | {"cpu_ms": round(ours_ms / len(truth), 1)},
        "tiny": score(truth, theirs) | {"cpu_ms": round(theirs_ms / len(truth), 1)},
        "cpu_ratio": round(ours_ms / theirs_ms, 3),
        "roi_coverage": round(sum(covered) / len(covered), 3) if covered else None,
    }


def compare_video(clip: Path, peer: OcrEngine) -> dict[str, Any]:
    frames, decode_ms = timed(lambda: sum(1 for _ in play(clip, 30, 0, 1)))
    messages = replay(Config(camera=CameraConfig(source=str(clip))))
    next(messages)  # the models are loaded by now
    ours_ms = (timed(list, messages)[1] - decode_ms) / frames
    sampled = itertools.islice(play(clip, 30, 0, 1), 0, None, PEER_FRAME_STEP)
    peer_ms = [peer_words(peer, picture.to_bgr())[1] for picture, _ in sampled]
    theirs_ms = sum(peer_ms) / len(peer_ms)
    return {
        "clip": clip.stem,
        "signtrack_ms": round(ours_ms, 1),
        "tiny_ms": round(theirs_ms, 1),
        "cpu_ratio": round(ours_ms / theirs_ms, 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("scorer", type=Path, help="the sets' score.py")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    compile_kernels()
    read, peer = StillReader(Config(region="DE")), OcrEngine(model_size="tiny", threads=1)
    compare = partial(compare_stills, score=runpy.run_path(str(arguments.scorer))["score_stills"], read=read, peer=peer)
    for name in SETS:
        print(json.dumps(compare(arguments.data / name)), flush=True)
    for clip in sorted((arguments.data / "drives").glob("*.mp4")):
        print(json.dumps(compare_video(clip, peer)), flush=True)


if __name__ == "__main__":
    main()
