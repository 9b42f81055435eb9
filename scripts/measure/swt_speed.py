"""CPU of our SWT on whole pictures, beside OpenCV's. Needs opencv-contrib-python-headless."""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path

import cv2

from edge_app.picture import Picture
from edge_app.vision.segmentation import whole_picture_words
from scripts.training.datasets import photos


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a labelled set; its check split is used")
    pictures = [photo.bgr for photo in photos(parser.parse_args().folder, "check")]
    cv2.setNumThreads(0)
    whole_picture_words(Picture.from_bgr(pictures[0]))
    detectors = {  # each does both polarities, from BGR to word boxes
        "signtrack_ms": lambda bgr: whole_picture_words(Picture.from_bgr(bgr)),
        "opencv_ms": lambda bgr: [cv2.text.detectTextSWT(bgr, dark) for dark in (True, False)],
    }
    figures = {}
    for name, detect in detectors.items():
        started = time.process_time()
        for bgr in pictures:
            detect(bgr)
        figures[name] = round((time.process_time() - started) * 1000 / len(pictures), 1)
    print(json.dumps(figures | {"ratio": round(figures["signtrack_ms"] / figures["opencv_ms"], 3)}))


if __name__ == "__main__":
    main()
