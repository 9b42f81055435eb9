"""Times each command from a cold process with warm caches, on a small and a large input."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from edge_app.api import SignTrack
from edge_app.camera.files import play
from scripts.measure.peers import timed
from scripts.measure.tables import print_header, print_row
from scripts.rendering.drive import write_video
from scripts.training.datasets import photos

COMMANDS = (
    "--help",
    "doctor --config config.toml",
    "detect small.jpg",
    "detect 45-megapixels.jpg",
    "detect small.jpg --explain",
    "detect 45-megapixels.jpg --explain",
    "detect 45-megapixels.jpg --annotate drawn.jpg",
    "detect 45-megapixels.jpg --detector swt",
    "replay 1-s-360p.mp4 --json",
    "replay 3-s-4k.mp4 --json",
    "replay 3-s-4k.mp4 --annotate drawn.mp4",
    "replay 20-drives --inventory signs.csv",
    "replay 20-drives --inventory signs.csv --resume",
    "replay 20-drives --inventory signs.geojson --merge --lettering --crops crops",
    "replay 3-s-4k.mp4 --from 2 --to 3",
    "diff 1-s-360p.jsonl 3-s-4k.jsonl",
    "diff 100-mb.jsonl 100-mb.jsonl",
    "eval svt",
    "eval icdar2015 --html mistakes.html",
    "run --source 1-s-360p.mp4 --publish ipc://events --record small",
    "run --source 3-s-4k.mp4 --publish ipc://events --record large",
    "why small 0.5",
    "why large 2.5",
    "export small set --from 0 --to 1",
    "export large set --from 0 --to 3",
    "profile --source 1-s-360p.mp4 --seconds 2",
    "demo",
)


def make_inputs(data: Path) -> None:
    """Mosaics of ICDAR 2015 `check` views, which are dense with text."""
    views = [photo.bgr for photo in photos(data / "icdar2015", "check")]
    mosaic = np.vstack([np.hstack(views[7 * row : 7 * row + 7]) for row in range(7)])
    cv2.imwrite("small.jpg", views[0])
    cv2.imwrite("45-megapixels.jpg", mosaic)
    write_video(Path("1-s-360p.mp4"), (views[0][180:540, 4 * i : 4 * i + 640].copy() for i in range(30)), 23)
    write_video(Path("3-s-4k.mp4"), (mosaic[:2160, 8 * i : 8 * i + 3840].copy() for i in range(90)), 23)
    Path("20-drives").mkdir()
    for index in range(20):
        shutil.copy("1-s-360p.mp4", f"20-drives/{index}.mp4")
    for name in ("svt", "icdar2015"):
        Path(name).symlink_to(data / name)
    Path("config.toml").write_text('[camera]\nsource = "1-s-360p.mp4"\n')


def run(command: str) -> tuple[float, float, int]:
    """Seconds, CPU seconds and the exit status."""
    with Path("output").open("wb") as output:
        started = time.monotonic()
        child = subprocess.Popen(
            [sys.executable, "-m", "edge_app", *command.split()], stdout=output, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
    seconds, cpu_s = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    return round(seconds, 2), round(cpu_s, 2), os.waitstatus_to_exitcode(status)


def time_the_api() -> Iterator[tuple[str, float]]:
    """In one warm process, and without decoding."""
    reader = SignTrack()
    reader.detect(cv2.imread("small.jpg"))
    for name in ("small.jpg", "45-megapixels.jpg"):
        yield f"detect({name})", timed(reader.detect, cv2.imread(name))[1]
    for name in ("1-s-360p.mp4", "3-s-4k.mp4"):
        frames = [picture.to_bgr() for picture, _ in play(Path(name), 30, 0, 1)]
        yield f"follow({name})", timed(list, reader.follow(frames))[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    data = parser.parse_args().data.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_STATE_HOME"] = folder
        make_inputs(data)
        run("replay 1-s-360p.mp4")
        print_header("Commands", ["`signtrack`", "seconds", "CPU seconds", "exit status"])
        for command in COMMANDS:
            print_row(f"`{command}`", *run(command))
            if command.endswith("--json"):
                lines = Path("output").read_bytes()
                Path(command.split()[1]).with_suffix(".jsonl").write_bytes(lines)
                copies = (lines.replace(b".mp4", b"%d.mp4" % index) for index in range(10**8 // len(lines)))
                Path("100-mb.jsonl").write_bytes(b"".join(copies))
        print_header("The Python API", ["call", "CPU seconds"])
        for call, cpu_ms in time_the_api():
            print_row(f"`{call}`", round(cpu_ms / 1000, 2))


if __name__ == "__main__":
    main()
