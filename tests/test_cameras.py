import json
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge_app.camera.watch import PictureWatch
from edge_app.camera_address import redact
from scripts.measure.observer import Observer
from tests.pictures import scenery
from tests.support import ROOT, eventually, free_port, needs
from tests.test_service import are_gone

needs_gstreamer = needs(shutil.which("gst-launch-1.0"), "GStreamer")
needs_rtsp = needs(any(Path("/usr/lib").glob("*/girepository-1.0/GstRtspServer*")), "GStreamer's RTSP server")
PASSWORD = "hunter2"


def camera_is(state):
    return lambda health: health["camera"]["state"] == state


@contextmanager
def rtsp_server(port, width):
    with subprocess.Popen(
        ["/usr/bin/python3", ROOT / "tests/rtsp_server.py", str(port), PASSWORD, str(width)]
    ) as server:
        try:
            yield server
        finally:
            server.kill()


@pytest.mark.parametrize(
    "source",
    [
        "rtsp://admin:s3@cr/et@camera.local/live",
        "http://camera.local/video?user=admin&pwd=s3cret&x=1",
        "rtsp://camera.local/user=admin_password=s3cret",
        'rtspsrc location=rtsp://camera.local user-id=admin user-pw="s3 cret" ! decodebin',
    ],
)
def test_passwords_are_redacted(source):
    shown = redact(f"cannot open {source}", source)
    assert "s3" not in shown and "camera.local" in shown


def test_frozen_black_and_covered_are_told_from_a_dark_road():
    rng, road = np.random.default_rng(0), np.array(scenery().convert("L"))
    night = np.full_like(road, 17)
    night[200:204, 300:306] = night[250:330, 420:424] = 220
    kinds = {"ok": (road, 3), "frozen": (road, 0), "black": (road * 0 + 17, 3), "covered": (road * 0 + 90, 6)}
    for expected, (luma, noise) in (*kinds.items(), ("ok", (night, 2))):
        watch = PictureWatch()
        states = [watch.state(np.uint8(luma + rng.normal(0, noise, luma.shape)), i * 100_000_000) for i in range(15)]
        assert (states[5], states[-1]) == ("ok", expected)


@needs_gstreamer
def test_a_pipeline_delivers_signs_and_is_restarted_when_it_ends(limit_frames, tmp_path):
    for index, frame in enumerate(limit_frames):
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), frame[:718, :1274])
    with Observer(
        "--source", f"multifilesrc location={tmp_path}/%d.jpg caps=image/jpeg,framerate=30/1 ! jpegdec ! appsink"
    ) as observer:
        assert observer.until("limit", lambda limit: limit["value"])["value"] == 35
        health = observer.until(
            "health", lambda health: health["camera"]["reconnects"] and health["camera"]["state"] == "ok"
        )
    assert (health["camera"]["width"], health["camera"]["height"]) == (1272, 718)


@needs_gstreamer
def test_a_frozen_pipeline_is_reported_and_replaced_and_dies_with_the_service():
    with Observer(
        "--source", "videotestsrc is-live=true pattern=smpte100 ! video/x-raw,width=322,height=242"
    ) as observer:
        assert observer.until("health", camera_is("frozen"))["blind"]
        observer.until("health", lambda health: health["camera"]["detail"] == "the picture is frozen")
        observer.until("frame")
        processes = eventually(lambda: len(found := observer.processes()) == 9 and found)
        observer.service.kill()
        eventually(lambda: are_gone(processes))


@needs_gstreamer
def test_a_broken_pipeline_is_named_and_asks_for_recovery(tmp_path, config_file):
    config = config_file("[camera]\nsource = 'nosuchsrc ! queue'\nrecovery_file = 'restart-camera'")
    with Observer("--config", config) as observer:
        assert "nosuchsrc" in observer.until("health", camera_is("disconnected"))["camera"]["detail"]
        eventually((tmp_path / "restart-camera").exists)


def test_a_missing_v4l2_camera_is_waited_for_while_the_service_says_it_is_blind():
    with Observer("--source", "/dev/v4l/by-id/absent") as observer:
        health = observer.until("health", lambda health: health["camera"]["reconnects"] >= 2)
        assert health["blind"] and "No such file" in health["camera"]["detail"]
        assert observer.until("limit")["blind"]


@needs_rtsp
def test_rtsp_survives_a_late_a_hung_and_a_resized_camera_and_keeps_its_password(config_file):
    port = free_port()
    config = config_file(f"[camera]\nsource = 'rtsp://driver:{PASSWORD}@127.0.0.1:{port}/road'\ntimeout_s = 1")
    with Observer("--config", config) as observer:
        observer.until("health", camera_is("disconnected"))
        with rtsp_server(port, 320) as server:
            observer.until("frame", lambda frame: frame["frame"] > 30 and frame["status"] == "tracked")
            server.send_signal(signal.SIGSTOP)
            assert observer.until("health", camera_is("disconnected"))["blind"]
        with rtsp_server(port, 480):
            health = observer.until("health", lambda health: health["camera"]["width"] == 480 and not health["blind"])
        assert health["camera"]["resolution_changes"] == 1
        assert "driver:***@" in observer.log and PASSWORD not in observer.log + json.dumps(observer.messages)
