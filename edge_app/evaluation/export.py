"""Adds a part of a drive to a labelled set: its frames and a clip, each with draft labels."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import msgspec
from msgspec.structs import replace

from edge_app.camera.stills import load_still
from edge_app.config import Config
from edge_app.drawing.video import plain_video
from edge_app.errors import SignTrackError
from edge_app.evaluation import label_text
from edge_app.evaluation.drafts import draft_case, draft_still
from edge_app.evaluation.labels import ClipLabel, StillLabel
from edge_app.hardware.profiles import Timing
from edge_app.messages import LimitMessage, Still
from edge_app.output_file import blaming, write_whole
from edge_app.picture import Picture
from edge_app.runtime.excerpt import Excerpt, Span, TimedFrame
from edge_app.runtime.still import StillReader

FRAMES, CLIPS = "frames", "clips"
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)
_LONGEST_STEM = 60
Split = Literal["check", "train"]


class Exported(NamedTuple):
    stills: list[StillLabel]
    still_labels: Path
    case: ClipLabel
    case_label: Path


class _Shown(NamedTuple):
    frame: TimedFrame
    picture: Picture
    limit: LimitMessage


def _shown(excerpt: Excerpt) -> Iterator[_Shown]:
    limit = LimitMessage(state="unknown")
    for message in excerpt:
        if isinstance(message, LimitMessage):
            limit = message
        elif isinstance(message, TimedFrame):
            yield _Shown(message, excerpt.picture(message), limit)


def _name(drive: Path, first: TimedFrame) -> str:
    stem = re.sub(r"[^\w-]+", "_", drive.resolve().stem)[:_LONGEST_STEM]
    if first.local_time:
        return f"{stem}-{datetime.fromisoformat(first.local_time):%Y%m%d-%H%M%S}"
    return f"{stem}-{first.frame}"


def _draft(
    shown: Iterator[_Shown], read: StillReader, workshop: Path, name: str, every_s: float, threads: int
) -> tuple[list[StillLabel], ClipLabel]:
    stills, limits = list[StillLabel](), list[tuple[float, LimitMessage]]()
    start_ns, next_s = None, 0.0
    with plain_video(workshop / CLIPS / f"{name}.mp4", threads) as video:
        for frame, picture, limit in shown:
            start_ns = frame.capture_ns if start_ns is None else start_ns
            time_s = round((frame.capture_ns - start_ns) / 1e9, 3)
            video.add_picture(picture, frame.capture_ns)
            limits.append(((limit.time_ns or 0) / 1e9 - start_ns / 1e9, limit))
            if time_s >= next_s:
                image, next_s = f"{FRAMES}/{name}-{frame.frame:06}.jpg", round(time_s + every_s, 3)
                write_whole(workshop / image, cv2.imencode(".jpg", picture.to_bgr(), _JPEG)[1].tobytes())
                still = Still(image, *read(load_still(workshop / image)))
                stills.append(draft_still(still, frame.signs, picture.size))
    return stills, draft_case(f"{name}.mp4", limits)


def _line(label: StillLabel | ClipLabel) -> bytes:
    return msgspec.json.format(msgspec.json.encode(label), indent=0) + b"\n"


def _labels_so_far(path: Path) -> bytes:
    with label_text.blaming(path):
        content = label_text.read_text(path).rstrip() if path.exists() else ""
    return f"{content}\n".encode() if content else b""


def export(config: Config, timing: Timing, span: Span, folder: Path, split: Split, every_s: float) -> Exported:
    """From `config.camera.source`. What is in the folder stays as it is, since it may have been corrected."""
    shown, still_labels = _shown(Excerpt(config, timing, span)), folder / f"{split}.jsonl"
    first = next(shown)
    name = _name(Path(config.camera.source), first.frame)
    case_label = folder / CLIPS / f"{name}.json"
    if case_label.exists() or any((folder / FRAMES).glob(f"{name}-*.jpg")):
        raise SignTrackError(f"{folder}: it has {name} already; export into another folder, or from another time")
    _labels_so_far(still_labels)  # a fault in them shows before the work
    read = StillReader(replace(config, region=first.limit.country))
    with blaming(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)  # as private as the recording
        with tempfile.TemporaryDirectory(prefix=".export-", dir=folder) as workshop:
            stills, case = _draft(chain([first], shown), read, Path(workshop), name, every_s, config.models.threads)
            for made in list(Path(workshop).glob("*/*")):
                (folder / made.parent.name).mkdir(exist_ok=True)
                made.replace(folder / made.parent.name / made.name)
    write_whole(case_label, _line(case))
    write_whole(still_labels, _labels_so_far(still_labels) + b"".join(map(_line, stills)))
    return Exported(stills, still_labels, case, case_label)
