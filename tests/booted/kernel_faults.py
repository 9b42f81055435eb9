"""Runs inside the machine that test_kernel.py boots: injects each fault, and watches ZeroMQ and the CAN bus."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import sys
import termios
import time
import traceback
from contextlib import closing

import can
import cantools
import numpy as np
from crccheck.crc import Crc8Autosar

from edge_app.bus.can_bus import DBC
from edge_app.camera.feed import camera_shots
from edge_app.client import Subscriber
from edge_app.config import CameraConfig
from edge_app.messages import HealthMessage

DATABASE = cantools.database.load_file(DBC)
PATIENCE_S = 240
TIMEOUT_S = 5
N_SLCAN = 17


def shell(command):
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


def vivid(controls):
    shell(f"v4l2-ctl --device /dev/video0 --set-ctrl {controls}")


def health_when(test):
    deadline_s, message = time.monotonic() + PATIENCE_S, None
    with Subscriber(topics=["health"]) as subscriber:
        while time.monotonic() < deadline_s:
            message = subscriber.receive()
            if isinstance(message, HealthMessage) and test(message):
                return message
    raise TimeoutError(message)


def seeing():
    return health_when(lambda health: not health.blind and health.camera.state == "ok" and health.outputs["can"].ok)


def decoded(frame):
    assert frame.data[0] == Crc8Autosar.calc(frame.data[1:])
    message = DATABASE.get_message_by_frame_id(frame.arbitration_id)
    return {"name": message.name} | {k: getattr(v, "name", v) for k, v in message.decode(frame.data).items()}


def on_the_bus(**signals):
    deadline_s = time.monotonic() + PATIENCE_S
    with can.Bus("vcan0", "socketcan") as bus:
        while (frame := bus.recv(PATIENCE_S)) is not None and time.monotonic() < deadline_s:
            if signals.items() <= decoded(frame).items():
                return
    raise TimeoutError(signals)


def it_sees_and_says_so_on_the_bus():
    shell("ip link add vcan0 type vcan; ip link set vcan0 up")
    camera = seeing().camera
    assert (camera.width, camera.height) == (320, 180)
    on_the_bus(name="SignTrackLimit", LimitValue="unknown", Blind=0)
    on_the_bus(name="SignTrackHeartbeat", CameraState="ok")
    health_when(lambda health: health.frames["tracked"] > 5)


def a_stalled_camera_is_noticed_and_reopened():
    before = seeing()
    vivid("percentage_of_dropped_buffers=100")
    stalled_s = time.monotonic()
    health_when(lambda health: health.camera.state == "disconnected")
    noticed_s = time.monotonic() - stalled_s
    print(f"  in health after {noticed_s:.1f} s, with a timeout of {TIMEOUT_S} s")
    health = health_when(lambda health: health.camera.reconnects > before.camera.reconnects)
    assert health.camera.detail == f"no picture came for {TIMEOUT_S} s", health.camera
    on_the_bus(name="SignTrackHeartbeat", CameraState="disconnected", Blind=1)
    vivid("percentage_of_dropped_buffers=0")
    assert seeing().stages["camera"].pid == before.stages["camera"].pid


def bad_buffers_cost_no_connection():
    before = seeing()
    for _ in range(3):
        vivid("inject_v4l2_buf_flag_error=1")
        frames = seeing().stages["camera"].processed
        after = health_when(lambda health, frames=frames: health.stages["camera"].processed > frames + 3)
    assert (after.camera.reconnects, after.stages["camera"].pid) == (
        before.camera.reconnects,
        before.stages["camera"].pid,
    )


def an_unplugged_camera_comes_back():
    before = seeing()
    vivid("disconnect=1")
    health_when(lambda health: health.camera.reconnects > before.camera.reconnects)
    assert seeing().stages["camera"].pid == before.stages["camera"].pid


def the_link_goes_down_and_up():
    shell("ip link set vcan0 down")
    health_when(lambda health: not health.outputs["can"].ok)
    shell("ip link set vcan0 up")
    on_the_bus(name="SignTrackLimit")
    seeing()


def frames_that_nobody_took_do_not_pile_up():
    """The plug holds frames back, unacknowledged, as a bus with no other node does."""
    shell("tc qdisc add dev vcan0 root plug limit 100000")
    health = health_when(lambda health: "acknowledges" in (health.outputs["can"].detail or ""))
    health_when(lambda later: later.uptime_s > health.uptime_s + 8)
    with can.Bus("vcan0", "socketcan") as bus:
        (queue,) = json.loads(shell("tc -statistics -json qdisc show dev vcan0"))
        shell("tc qdisc change dev vcan0 root plug release_indefinite")
        first, *probes = (decoded(bus.recv(PATIENCE_S)) for _ in range(queue["qlen"]))
    print(f"  held: {first['name']} and {len(probes)} more")
    assert 0 < len(probes) < 5 and {(probe["name"], probe["Blind"]) for probe in probes} == {("SignTrackHeartbeat", 1)}
    on_the_bus(name="SignTrackLimit")


def an_adapter_that_cannot_restart_still_comes_up():
    far, near = pty.openpty()
    fcntl.ioctl(near, termios.TIOCSETD, struct.pack("i", N_SLCAN))
    adapter = subprocess.Popen(["cat"], stdin=far, stdout=subprocess.DEVNULL)  # the driver waits to be read
    shell("systemctl start signtrack-can@can0")
    (link,) = json.loads(shell("ip -details -json link show can0"))
    print(f"  restart-ms is {link['linkinfo']['info_data']['restart_ms']}")
    assert "UP" in link["flags"], link
    adapter.kill()


def the_service_was_never_restarted():
    health = seeing()
    print("  restarts:", {name: stage.restarts for name, stage in health.stages.items()}, "frames:", health.frames)
    assert shell("systemctl show --value --property NRestarts signtrack") == "0\n"


def every_encoding_and_range_gives_the_same_colours():
    shell("systemctl stop signtrack")
    rows = []
    for encoding, quantisation in ((1, 2), (2, 2), (1, 1), (2, 1)):
        vivid(f"y_cbcr_encoding={encoding},quantization={quantisation}")
        options = {"input_format": "yuyv422", "video_size": "320x180", "framerate": 5}
        with closing(camera_shots(CameraConfig(options=options, timeout_s=TIMEOUT_S))) as shots:
            rows.append(next(shots).picture.to_bgr()[170, 20::40].astype(int))
    assert np.ptp(rows[0]) > 150 and np.ptp(rows, axis=0).max() <= 6, rows


def main():
    print("kernel", os.uname().release)
    failed = False
    for check in (
        it_sees_and_says_so_on_the_bus,
        a_stalled_camera_is_noticed_and_reopened,
        bad_buffers_cost_no_connection,
        an_unplugged_camera_comes_back,
        the_link_goes_down_and_up,
        frames_that_nobody_took_do_not_pile_up,
        an_adapter_that_cannot_restart_still_comes_up,
        the_service_was_never_restarted,
        every_encoding_and_range_gives_the_same_colours,
    ):
        print(check.__name__.replace("_", " "))
        try:
            check()
        except Exception:  # noqa: BLE001  (a boot is slow, so the other checks still get their turn)
            failed = True
            traceback.print_exc(file=sys.stdout)
            print(shell("journalctl --unit signtrack --lines 25 --no-pager"))
    print("failed" if failed else "every fault was survived")


if __name__ == "__main__":
    main()
