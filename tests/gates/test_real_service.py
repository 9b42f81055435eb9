import itertools

from edge_app.assets import DEMO_DRIVE
from edge_app.camera.files import play
from edge_app.config import BudgetConfig
from scripts.measure.observer import Observer
from tests.pictures import write_video

FRAME_MS = 80
"""Slowed down, so that a busy test machine still sees every sign. Deadlines are the benchmarks' to measure."""


def test_the_service_drives_the_demo(tmp_path):
    pictures = [picture.to_bgr() for picture, _ in play(DEMO_DRIVE, 30, 0, 1)]
    clip = write_video(tmp_path / "demo.mkv", pictures, [index * FRAME_MS for index in range(len(pictures))])
    with Observer("--source", clip, "--region", "US") as observer:
        observer.until("frame", lambda frame: frame["frame"] > len(pictures) / 2)
        memory_mb = sum(process.memory_full_info().pss for process in observer.processes()) / 1e6
        assert observer.until_exit() == 0
    assert [frame["frame"] for frame in observer.on("frame")] == list(range(len(pictures)))
    assert [value for value, _ in itertools.groupby(m["value"] for m in observer.on("limit"))] == [None, 35, 45]
    stages = observer.on("health")[-1]["stages"].values()
    assert [(stage["state"], stage["restarts"], stage["processed"] > 0) for stage in stages] == [
        ("running", 0, True)
    ] * 7
    assert memory_mb < BudgetConfig().memory_mb
