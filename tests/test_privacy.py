"""Nothing leaves the machine, and nothing is overwritten, under default settings."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from edge_app.camera_address import check_escaping, is_pipeline, redact, shown
from edge_app.config import CameraConfig, Config, HintsConfig, LimitConfig, PublishConfig
from edge_app.errors import SignTrackError
from edge_app.output_file import write_whole
from edge_app.runtime.paths import check_service_paths
from tests.pictures import bgr, scenery, write_video
from tests.support import ROOT, needs, signtrack

CAN_ISOLATE = shutil.which("strace") and shutil.which("ip") and os.geteuid() == 0
API_CALL = """
import cv2
from edge_app.api import SignTrack
picture = cv2.imread("still.png")
SignTrack().detect(picture)
assert list(SignTrack().follow([picture] * 5))
"""
ENTRY_POINTS = {
    "run": ["-m", "edge_app", "run", "--source", "clip.mp4"],
    "detect": ["-m", "edge_app", "detect", "still.png"],
    "replay": ["-m", "edge_app", "replay", "clip.mp4"],
    "api": ["-c", API_CALL],
}


@needs(CAN_ISOLATE, "root, strace and ip")
@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_no_other_address_is_tried_and_the_home_folder_is_left_alone(entry, tmp_path):
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    scenery().save(tmp_path / "still.png")
    write_video(tmp_path / "clip.mp4", [bgr(scenery())] * 10)
    loopback_only = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    traced = ["strace", "-f", "--seccomp-bpf", "-o", trace, "-e", "trace=bind,connect,sendto,sendmsg,sendmmsg"]
    # Little is inherited, as this process has itself switched telemetry off.
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "PYTHONPATH": str(ROOT)}
    command = [*loopback_only, *traced, sys.executable, *ENTRY_POINTS[entry]]
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    addresses = set(re.findall(r"AF_INET6?, sin6?_port=htons\((\d+)\)[^\"]*\"([^\"]+)\"", trace.read_text()))
    assert addresses == ({("5590", "127.0.0.1")} if entry == "run" else set())
    assert list(home.rglob("*")) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("rtsp://admin:s3cret@camera.local:554/live", "rtsp://***@camera.local:554/***"),
        ("rtsp://admin:s3 cret@camera.local", "rtsp://***@camera.local"),
        ("rtsp://admin:s3 ! cret@[::1]:554/", "rtsp://***@[::1]:554"),
        ("http://s3cret@camera.local/video", "http://***@camera.local/***"),
        ("http://camera.local/video?loginpas=s3@cret", "http://camera.local/***"),
        ("rtsps://camera.local/s3cret", "rtsps://camera.local/***"),
        ("rtsp://admin:s3@cr/et@camera.local/live", "rtsp://***"),
        ("rtsp:/admin:s3cret@camera.local/live", "***"),
        (
            'rtspsrc location=rtsp://a:s3cret@camera.local user-pw="s3 cret" latency=0 ! decodebin',
            "rtspsrc location=rtsp://***@camera.local user-pw=*** latency=0 ! decodebin",
        ),
        ("souphttpsrc location=http://s3cret word@camera.local ! jpegdec", "souphttpsrc location=*** *** ! jpegdec"),
        ("/dev/video0", "/dev/video0"),
        ("drives/12:30.mp4", "drives/12:30.mp4"),
    ],
)
def test_only_what_is_known_to_be_safe_is_shown(source, expected):
    assert shown(source) == redact(source, source) == expected


def test_a_secret_that_another_program_repeats_is_hidden():
    source = "rtspsrc user-pw=open sesame ! fakesink"
    assert redact('no element "sesame"', source) == 'no element "***"'
    assert is_pipeline(source) and not is_pipeline("rtsp://admin:a ! b@camera.local")


@pytest.mark.parametrize("login", ["admin:s3#cret", "admin:s3/cret", "admin:s3?cret", "admin:12/s3cret", "s3/cret"])
def test_a_password_that_would_go_out_as_the_path_is_refused(login):
    with pytest.raises(SignTrackError, match="needs escaping: write # as %23"):
        check_escaping(f"rtsp://{login}@127.0.0.1/live")


@pytest.mark.parametrize("command", [["run", "--source"], ["profile", "--source"], ["detect"], ["replay"]])
def test_no_command_repeats_a_password(command):
    result = signtrack(*command, "rtsp://127.0.0.1:1/s3cret@127.0.0.1/live")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "s3cret" not in line + result.stdout


def test_a_report_never_takes_the_place_of_an_input(tmp_path):
    clip, labels = write_video(tmp_path / "clip.mp4", [bgr(scenery())] * 2), tmp_path / "clip.json"
    labels.write_text('{"frames": [{"frame": 0, "words": []}]}')
    before = clip.read_bytes(), labels.read_bytes()
    for command in (
        ["profile", "--source", clip, "--html", clip],
        ["eval", labels, "--html", clip],
        ["eval", tmp_path, "--html", labels],
    ):
        result = signtrack(*command)
        assert result.returncode == 1 and "is an input" in result.stderr
    assert (clip.read_bytes(), labels.read_bytes()) == before


def test_an_output_that_is_a_link_stays_one(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "page.html")
    write_whole(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "page.html").read_bytes() == b"new"


WRITERS = {
    "publish": lambda path: Config(publish=PublishConfig(f"ipc://{path}")),
    "hints": lambda path: Config(hints=HintsConfig(f"ipc://{path}")),
    "state": lambda path: Config(limit=LimitConfig(state_file=str(path))),
    "recovery": lambda path: Config(camera=CameraConfig(recovery_file=str(path))),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_the_service_replaces_nothing_that_is_not_its_own(writer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes").write_text('{"format": 1, "mine": true}')
    os.mkfifo("pipe")
    with socket.socket(socket.AF_UNIX) as listening:
        listening.bind("socket")
        listening.listen()
        for name in ("notes", "pipe", "socket", "."):
            with pytest.raises(SignTrackError, match=r"cannot write .*: it is not"):
                check_service_paths(WRITERS[writer](name))
    check_service_paths(WRITERS[writer]("new"))


@pytest.mark.parametrize("content", [b"", b"\0" * 99, b'{"for', b'{"format":1,"value":5', b'{"boot_id":"x"}'])
def test_a_damaged_limit_file_does_not_keep_the_service_from_starting(content, tmp_path):
    (tmp_path / "state").write_bytes(content)
    assert check_service_paths(WRITERS["state"](tmp_path / "state")) is None


def test_run_refuses_a_clash_before_it_starts(limit_clip, tmp_path, config_file):
    config = config_file(f"[hints]\nendpoint = 'ipc://{tmp_path}/./events'")
    result = signtrack("run", "--source", limit_clip, "--config", config, "--publish", f"ipc://{tmp_path}/events")
    assert result.returncode == 1 and "named for two purposes" in result.stderr
    result = signtrack("run", "--source", limit_clip, "--publish", f"ipc://{config}")
    assert result.returncode == 1 and config.read_text().startswith("[hints]")
