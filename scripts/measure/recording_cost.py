"""CPU time and bytes that recording and the live view add for each frame of a clip. Holds on a busy machine too."""

from __future__ import annotations

import argparse
import json
import tempfile
import threading
import time
from pathlib import Path

import cv2

from edge_app.bus.previews import Wanted
from edge_app.camera.feed import file_shots
from edge_app.config import CameraConfig, Config, RecordingConfig
from edge_app.memory.ring import FrameRef, FrameRing
from edge_app.memory.state import SharedState
from edge_app.recording.thinning import thin
from edge_app.runtime.previews import preview_of
from edge_app.stages import table
from edge_app.stages.stage import Context
from edge_app.stages.topics import Footage, Hints


def measure(clip: Path, encode: bool) -> dict[str, float]:
    recording_s = picture_s = frames = 0
    with tempfile.TemporaryDirectory() as folder:
        config = Config(camera=CameraConfig(str(clip)), recording=RecordingConfig(folder, encode=encode))
        context = Context(config, FrameRing(), SharedState([table.RECORDER.name]), "run")
        recorder = table.RECORDER.build(context)
        for frames, shot in enumerate(file_shots(config.camera, 0, 1, keep_packets=not encode), 1):
            ref = FrameRef(frames, shot.time_ns, shot.picture.size, 0)
            context.ring.write(ref, shot.picture)
            started_s = time.process_time()
            recorder.handle(Footage(ref, frames, shot.coded), ref.capture_ns)
            recorded_s = time.process_time()
            preview_of(context, Wanted(frames, 960))
            recording_s, picture_s = recording_s + recorded_s - started_s, picture_s + time.process_time() - recorded_s
        # Thinning costs most when it has to keep everything.
        recorder.handle(Hints(marks=[(at_ns, "") for at_ns in range(0, shot.time_ns, 10**9)]), ref.capture_ns)
        recorder.close()
        files, started_s = sorted(Path(folder).iterdir()), time.process_time()
        for file in files:
            thin(file, file.with_suffix(".thinned"), threading.Event())
        thinning_s, size = time.process_time() - started_s, sum(file.stat().st_size for file in files)
    return {
        "recording_ms": round(1000 * recording_s / frames, 2),
        "thinning_ms": round(1000 * thinning_s / frames, 2),
        "view_picture_ms": round(1000 * picture_s / frames, 2),
        "times_the_clip": round(size / clip.stat().st_size, 2),
        "mb_per_minute": round(size / 1e6 * 60e9 / shot.time_ns),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    clip = parser.parse_args().clip
    cv2.setNumThreads(1)
    print(json.dumps({"packets": measure(clip, False), "encoded": measure(clip, True)}))
