"""Draw the output of `signtrack replay --json` on its video, as one contact sheet."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge_app.camera.files import play

TILE_WIDTH_PX, COLUMNS = 800, 2


def draw(bgr: np.ndarray, frame: dict[str, Any]) -> np.ndarray:
    zoom = TILE_WIDTH_PX / bgr.shape[1]
    tile = cv2.resize(bgr, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    labels = [(word, word["text"] or "?", (0, 255, 0)) for word in frame["words"]]
    labels += [(sign, f"{sign['kind']} {sign['value'] or ''}", (255, 0, 255)) for sign in frame["signs"]]
    for row, (item, label, colour) in enumerate(labels, start=2):
        x, y, width, height = (round(value * zoom) for value in item["box"])
        cv2.rectangle(tile, (x, y, width, height), colour)
        cv2.putText(tile, str(item["track"]), (x + width + 2, y + height), cv2.FONT_HERSHEY_PLAIN, 0.8, (0, 255, 255))
        cv2.putText(tile, f"{item['track']} {label}", (4, 15 * row), cv2.FONT_HERSHEY_PLAIN, 1.1, colour)
    return cv2.putText(tile, f"frame {frame['frame']}", (4, 15), cv2.FONT_HERSHEY_PLAIN, 1.1, (255, 255, 255))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("output", type=Path, help="what replay printed")
    parser.add_argument("sheet", type=Path, help="the picture to write")
    parser.add_argument("frames", type=int, nargs="*", help="by default, six spread over those with something in them")
    arguments = parser.parse_args()
    frames = list(map(json.loads, arguments.output.read_text("utf-8").splitlines()))
    busy = [frame["frame"] for frame in frames if frame["words"] or frame["signs"]] or range(len(frames))
    chosen = arguments.frames or [busy[(2 * i + 1) * len(busy) // 12] for i in range(6)]
    pictures = enumerate(play(arguments.video, 30, 0, 1))
    tiles = [draw(picture.to_bgr(), frames[index]) for index, (picture, _) in pictures if index in chosen]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % COLUMNS)
    cv2.imwrite(
        str(arguments.sheet), np.vstack([np.hstack(tiles[i : i + COLUMNS]) for i in range(0, len(tiles), COLUMNS)])
    )


if __name__ == "__main__":
    main()
