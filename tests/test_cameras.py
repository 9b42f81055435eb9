import itertools
import json
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Colorspace

from edge_app.camera.colour import BT601, BT709
from edge_app.camera.feed import Outage, camera_shots
from edge_app.camera.lag import LagWatch
from edge_app.camera.take import to_picture
from edge_app.camera.watch import PictureWatch
from edge_app.config import CameraConfig
from edge_app.picture import Picture
from scripts.measure.observer import Observer
from tests.pictures import bgr, scenery
from tests.support import ROOT, eventually, free_port, needs
from tests.test_service import are_gone

needs_gstreamer = needs(shutil.which("gst-launch-1.0"), "GStreamer")
needs_rtsp = needs(any(Path("/usr/lib").glob("*/girepository-1.0/GstRtspServer*")), "GStreamer's RTSP server")
PASSWORD = "hunter2"
ESCAPED_PASSWORD = f"{PASSWORD}%23%2F%3F"


def camera_is(state):
    return lambda health: health["camera"]["state"] == state


@contextmanager
def rtsp_server(port, width):
    with subprocess.Popen(
        ["/usr/bin/python3", ROOT / "tests/rtsp_server.py", str(port), f"{PASSWORD}#/?", str(width)]
    ) as server:
        try:
            yield server
        finally:
            server.kill()


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv422p"])
@pytest.mark.parametrize("matrix", [Colorspace.ITU601, Colorspace.ITU709])
@pytest.mark.parametrize("span", [ColorRange.MPEG, ColorRange.JPEG])
def test_every_matrix_and_range_gives_the_same_planes(pixel_format, matrix, span):
    colours = np.uint8([[[0, 0, 0], [255, 255, 255], [30, 20, 200], [60, 140, 0], [0, 200, 250], [180, 60, 10]]])
    pixels = colours.repeat(16, 0).repeat(16, 1)
    frame = av.VideoFrame.from_ndarray(pixels, "bgr24").reformat(
        format=pixel_format, dst_colorspace=matrix, dst_color_range=span
    )
    frame.colorspace, frame.color_range = {Colorspace.ITU601: BT601, Colorspace.ITU709: BT709}[matrix], span
    ours, expected = to_picture(frame, 0), Picture.from_bgr(pixels)
    assert np.abs(ours.luma[8, 8::16].astype(int) - expected.luma[8, 8::16]).max() <= 2
    assert np.abs(ours.chroma[:, 4, 4::8].astype(int) - expected.chroma[:, 4, 4::8]).max() <= 2


@needs_gstreamer
@pytest.mark.parametrize("colorimetry", ["bt601", "bt709", "1:4:0:0"])
def test_a_pipelines_colours_are_kept(colorimetry):
    red = "videotestsrc pattern=red ! video/x-raw,format=RGB,width=64,height=48"
    source = f"{red} ! videoconvert ! video/x-raw,format=I420,colorimetry={colorimetry}"
    with closing(camera_shots(CameraConfig(source, timeout_s=30))) as shots:
        assert np.abs(next(shots).picture.to_bgr()[9, 9] - np.array([0, 0, 255])).max() <= 4


def test_lag_counts_from_the_promptest_frame_and_allows_for_drift():
    def lagging(delays_s, step_s=0.1):
        watch = LagWatch()
        return [
            watch.is_lagging(int((i * step_s + d) * 1e9), int((500 + i * step_s) * 1e9)) for i, d in enumerate(delays_s)
        ]

    assert lagging([3, 0, 0.9, 1.1, 15, 0]) == [False, False, False, True, True, False]
    assert not any(lagging([index * 0.006 for index in range(600)], step_s=60))


@contextmanager
def slow_stream():
    """A camera whose link carries a third of its frame rate."""

    def serve():
        with (
            suppress(OSError, av.FFmpegError),
            server.accept()[0] as link,
            av.open(link.makefile("wb", 0), "w", "nut") as out,
        ):
            stream = out.add_stream("mjpeg", 30, width=160, height=96, pix_fmt="yuvj420p")
            for index in itertools.count():
                out.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(road, index, 1), "bgr24")))
                time.sleep(0.1)

    road = bgr(scenery((160, 96)))
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"


def test_a_stream_that_falls_behind_is_blind_and_is_reconnected():
    with slow_stream() as source, Observer("--source", source) as observer:
        assert observer.until("health", camera_is("lagging"))["blind"]
        camera = observer.until("health", lambda health: health["camera"]["reconnects"])["camera"]
    assert (camera["state"], camera["detail"]) == ("lagging", "the stream is behind real time")


@needs_gstreamer
def test_a_pipeline_that_falls_behind_is_noticed_too():
    source = "videotestsrc pattern=ball ! video/x-raw,width=64,height=48 ! identity sleep-time=150000"
    with closing(camera_shots(CameraConfig(source, timeout_s=30))) as shots:
        assert next(shot for shot in shots if isinstance(shot, Outage)).state == "lagging"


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
        assert observer.until("sign", lambda sign: sign["kind"] == "speed_limit")["value"] == 35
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
    config = config_file(f"[camera]\nsource = 'rtsp://driver:{ESCAPED_PASSWORD}@127.0.0.1:{port}/road'\ntimeout_s = 1")
    with Observer("--config", config) as observer:
        observer.until("health", camera_is("disconnected"))
        with rtsp_server(port, 320) as server:
            observer.until("frame", lambda frame: frame["frame"] > 30 and frame["status"] == "tracked")
            server.send_signal(signal.SIGSTOP)
            assert observer.until("health", camera_is("disconnected"))["blind"]
        with rtsp_server(port, 480):
            health = observer.until("health", lambda health: health["camera"]["width"] == 480 and not health["blind"])
        assert health["camera"]["resolution_changes"] == 1
        assert "rtsp://***@127.0.0.1" in observer.log and PASSWORD not in observer.log + json.dumps(observer.messages)
