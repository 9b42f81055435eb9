"""SignTrack, PP-OCRv6 and OpenCV's SWT side by side on the `check` splits and the drives, one thread each."""

from __future__ import annotations

import itertools
import json
from collections import Counter
from pathlib import Path
from typing import Any

import cv2
import msgspec

from edge_app.camera.files import play
from edge_app.config import CameraConfig, Config
from edge_app.runtime.replay import replay
from scripts.measure import peers
from scripts.measure.peers import Reader, timed
from scripts.measure.tables import print_header, print_row

MEASURES = {
    "gtsdb": ("sign_recall", "wrong_limits"),
    "us_limits": ("sign_recall", "wrong_limits"),
    "eu_limits": ("sign_recall", "wrong_limits"),
    "svt": ("read_recall",),
    "icdar2003": ("box_f", "read_recall"),
}
PEER_FRAME_STEP = 30
"""For its CPU. Counting its words takes every frame, and so an option."""
Scorer = dict[str, Any]


def compare_stills(folder: Path, scorer: Scorer, readers: dict[str, Reader]) -> None:
    """Each picture goes to every reader in turn, so that they share any change in the machine's speed."""
    truth = scorer["read_lines"](folder / "check.jsonl")
    outputs, cpu_ms = {name: [] for name in readers}, Counter()
    for label in truth:
        bgr = cv2.imread(str(folder / label["image"]))
        for name, read in readers.items():
            output, spent_ms = read(bgr)
            outputs[name].append(output | {"image": label["image"]})
            cpu_ms[name] += spent_ms / len(truth)
    scores = {name: scorer["score_stills"](truth, each) for name, each in outputs.items()}
    for name in scores.keys() - {"signtrack"}:  # OCR gives no meaning, so reading the legend is enough
        scores[name] |= {"sign_recall": scores[name].get("legend_read"), "wrong_limits": ""}
    for measure in MEASURES[folder.name]:
        print_row(f"`{folder.name}` {measure}", *(score[measure] for score in scores.values()))
    print_cpu(f"`{folder.name}` CPU ms", cpu_ms)


def print_cpu(title: str, cpu_ms: dict[str, float]) -> None:
    unit_ms = cpu_ms.get("tiny")
    print_row(title, *(f"{ms:.1f}" + (f" ({ms / unit_ms:.3f})" if unit_ms else "") for ms in cpu_ms.values()))


def replayed(clip: Path, region: str | None) -> tuple[list[peers.Output], float]:
    frames, decode_ms = timed(lambda: sum(1 for _ in play(clip, 30, 0, 1)))
    messages = replay(Config(region=region, camera=CameraConfig(source=str(clip))))
    next(messages)  # the models are loaded by now
    published, cpu_ms = timed(list, messages)
    return msgspec.to_builtins([m for m in published if m.topic == "frame"]), (cpu_ms - decode_ms) / frames


def frame_by_frame(clip: Path, read: Reader, step: int, scorer: Scorer) -> tuple[list[peers.Output], float]:
    """A spelling becomes a track once it has been read in three frames."""
    outputs, cpu_ms = zip(
        *(read(p.to_bgr()) for p, _ in itertools.islice(play(clip, 30, 0, 1), 0, None, step)), strict=True
    )
    spelt = [{token: word for word in o["words"] for token in scorer["spellings"](word["text"])} for o in outputs]
    seen = Counter(token for words in spelt for token in words)
    tracks = [[w | {"text": t, "track": t} for t, w in words.items() if seen[t] >= 3] for words in spelt]
    return [{"words": words, "signs": []} for words in tracks], sum(cpu_ms) / len(cpu_ms)


def compare_drives(folder: Path, scorer: Scorer, readers: dict[str, Reader], every_frame: list[str]) -> None:
    totals, total_ms, clips = {name: Counter() for name in readers}, Counter(), sorted(folder.glob("*.mp4"))
    for clip in clips:
        label, cpu_ms = json.loads(clip.with_suffix(".json").read_text("utf-8")), {}
        for name, read in readers.items():
            if name == "signtrack":
                frames, cpu_ms[name] = replayed(clip, label.get("region"))
            else:
                frames, cpu_ms[name] = frame_by_frame(clip, read, 1 if name in every_frame else PEER_FRAME_STEP, scorer)
            if name in ("signtrack", *every_frame):
                totals[name].update(scorer["score_drive"](label, frames))
            total_ms[name] += cpu_ms[name] / len(clips)
        print_cpu(f"`{clip.stem}` CPU ms", cpu_ms)
    print_cpu("mean of the clips, CPU ms", total_ms)
    for measure in ("legible", "read", "false", "tracks_on_legible", "limits", "limits_read", "wrong_limits"):
        print_row(f"drives {measure}", *(total.get(measure, "") for total in totals.values()))


def main() -> None:
    parser = peers.make_parser(__doc__, list(peers.READERS))
    parser.add_argument("--every-frame", nargs="+", default=[], metavar="READER", help="count these peers' words too")
    arguments, scorer, readers = peers.set_up(parser)
    print_header("CPU is for a picture or frame, and in brackets against tiny", ["", *readers])
    for name in MEASURES:
        compare_stills(arguments.data / name, scorer, readers)
    compare_drives(arguments.data / "drives", scorer, readers, arguments.every_frame)


if __name__ == "__main__":
    main()
