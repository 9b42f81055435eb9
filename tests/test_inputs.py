"""GNSS and CAN, through ptys and a real gpsd."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime, timezone

import can
import pytest
from msgspec.structs import asdict

from edge_app.config import CameraConfig, CanInputConfig, Config, GnssConfig, HintsConfig, load_config
from edge_app.errors import SignTrackError
from edge_app.memory.ring import FrameRing
from edge_app.memory.state import SharedState
from edge_app.messages import Hint, HintsHealth, Position
from edge_app.recording.reading import stored_messages
from edge_app.runtime.replay import replay
from edge_app.stages import table
from edge_app.stages.hints import FreshHints
from edge_app.stages.stage import Context
from edge_app.vehicle.can_signals import CanSignals
from edge_app.vehicle.fixes import Fix, JumpFilter
from edge_app.vehicle.inputs import readers
from scripts.measure.observer import Observer
from tests.support import Cable, eventually, free_port, needs
from tests.test_buses import can_frames, sentences
from tests.vehicles import drive_past, gga, rmc, talking, wheel_speed

GPSD = shutil.which("gpsd") or shutil.which("gpsd", path="/usr/sbin")
DBC = """VERSION ""
BU_: Esp
BO_ 256 Motion: 8 Esp
 SG_ Speed : 0|16@1+ (0.01,0) [0|655.35] "km/h" Vector__XXX
 SG_ Yaw : 16|16@1- (0.01,0) [-300|300] "°/s" Vector__XXX
 SG_ Counter : 32|4@1+ (1,0) [0|15] "" Vector__XXX
BO_ 257 Body: 1 Esp
 SG_ Wiper : 0|2@1+ (1,0) [0|3] "" Vector__XXX
 SG_ Counter : 4|4@1+ (1,0) [0|15] "" Vector__XXX
VAL_ 256 Speed 65535 "SNA" ;
"""


def now():
    return datetime.now(timezone.utc)


def frame(can_id, data):
    return can.Message(arbitration_id=can_id, is_extended_id=can_id > 0x7FF, data=bytes.fromhex(data))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_signals_by_the_users_dbc(tmp_path, encoding):
    (tmp_path / "van.dbc").write_text(DBC, encoding, newline="\r\n")
    names = {"speed": "Motion.Speed", "yaw_rate": "Yaw", "wet": "Wiper", "yaw_positive": "right"}
    decode = CanSignals(CanInputConfig("can0", dbc=str(tmp_path / "van.dbc"), **names)).decode
    assert decode(frame(256, "201CE80300000000")) == Hint(speed_mps=20, yaw_rate_dps=-10)
    assert decode(frame(256, "FFFFE80300000000")) == Hint(yaw_rate_dps=-10)
    assert [decode(frame(257, "02")), decode(frame(258, "02"))] == [Hint(wet=True), None]
    assert isinstance(decode(frame(256, "20")), ValueError)


def test_j1939_wheel_speed_from_any_sender_but_not_its_error_values():
    decode = CanSignals(CanInputConfig("can0", j1939=True)).decode
    assert [decode(frame(i, "FF0048FFFFFFFFFF")) for i in (0x18FEF100, 0x0CFEF131)] == [Hint(speed_mps=20)] * 2
    assert [decode(frame(0x18FEF100, f"FF{raw}FFFFFFFFFF")) for raw in ("FFFF", "00FE")] == [None, None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dbc = 'van.dbc'\nspeed = 'Sped'", "no signal 'Sped'; did you mean 'Speed'?"),
        ("dbc = 'van.dbc'\nwet = 'Counter'", "write it as 'Motion.Counter'"),
        ("dbc = 'van.dbc'\nspeed = 'Wiper'", "set can_input.speed_unit"),
        ("dbc = 'config.toml'\nspeed = 'Speed'", "not a DBC file"),
        ("dbc = 'none.dbc'\nspeed = 'Speed'", "No such file"),
        ("", "say what to read"),
        ("j1939 = true\n[gnss]\nport = '/dev/null'", "the same device"),
        ("j1939 = true\n[gnss]\ngpsd = 'http://x'", "must be a host"),
        ("j1939 = true\n[vehicle]\nclass = 'lorry'", "one of bus, car, truck, van"),
        ("j1939 = true\n[vehicle]\ntime_zone = 'Berlin'", "IANA"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, config_file, text, cause):
    (tmp_path / "van.dbc").write_text(DBC, "utf-8")
    with pytest.raises(SignTrackError, match=re.escape(cause)):
        readers(load_config(config_file(f"[can_input]\nchannel = '/dev/null'\n{text}")))


def test_a_jump_is_not_believed_until_the_old_place_has_long_been_silent():
    latitudes, jumps = [10.0] + [50.0] * 3 + [51.0] + [50.0] + [52.0] * 12, JumpFilter()
    believed = [fix for s, at in enumerate(latitudes) for fix in jumps.believe(Fix(s, Position(at, 8.0)))]
    assert [fix.time_s for fix in believed] == [1, 2, 3, 5, 15, 16, 17]


def test_the_wheels_are_trusted_before_the_receiver_and_each_lapses():
    fresh = FreshHints(HintsConfig(), HintsHealth())
    fresh.add("can", {"speed_mps": 10}, 0, 0)
    fresh.add("gnss", {"speed_mps": 11}, 1, 1)
    assert [fresh.at(int(s * 1e9)).get("speed_mps") for s in (0.5, 1.5, 2.5)] == [10, 11, None]


def test_a_serial_receiver_is_believed_only_while_it_is_sound(tmp_path):
    def told_until(test):
        def has_happened():
            told.extend(stage.tick(time.monotonic_ns()))
            return test(stage.report.inputs["gnss"], told[-1])

        eventually(has_happened)

    told = []
    with talking(tmp_path / "gps", lambda: gga(now(), 50.0) + rmc(now(), 50.0, talker="GN")) as cable:
        config, sound = Config(gnss=GnssConfig(str(cable.link))), cable.says
        stage = table.HINTS.build(Context(config, FrameRing(), SharedState(["hints"])))
        told_until(lambda health, hints: health.state == "ok" and hints.speed_mps and hints.country == "DE")
        assert told[-1].local_s - told[-1].utc_s in (3600, 7200)
        cable.says = lambda: rmc(now(), 50.0).replace(",A,50", ",A,51")
        told_until(lambda health, _: "checksum" in (health.detail or ""))
        lines = iter([rmc(now(), 51.0)])
        cable.says = lambda: sound() + next(lines, "")
        told_until(lambda health, _: "jumped" in health.detail)
        cable.says = lambda: rmc(now(), 51.0, status="V")
        told_until(lambda health, hints: health.state == "no_fix" and not hints.position and hints.speed_mps is None)
        cable.says = str
        told_until(lambda health, _: health.state == "silent")
        cable.unplug()
        told_until(lambda health, _: health.state == "disconnected")
        cable.says = sound
        cable.plug()
        told_until(lambda health, hints: health.state == "ok" and hints.position)
        stage.close()
    assert {hints.position.latitude for hints in told if hints.position} == {50.0}


@contextmanager
def gpsd(folder):
    """Yields its port, and a function that announces a receiver as udev does.

    gpsd quits at the first moment with neither a receiver nor a client, as when the service reconnects while the
    receiver is unplugged. On a vehicle systemd starts it again; here an idle client keeps it running.
    """

    def hotplug(device):
        with socket.socket(socket.AF_UNIX) as control:
            assert daemon.poll() is None, (folder / "gpsd.log").read_text()
            eventually(lambda: control.connect_ex(str(folder / "control")) == 0)
            control.sendall(f"+{device}\r\n".encode())
            control.recv(256)

    port = free_port()
    command = [GPSD, "-N", "-n", "-b", "-S", str(port), "-F", folder / "control"]  # 3.22 misreads --port
    with (
        (folder / "gpsd.log").open("w") as log,
        subprocess.Popen(command, stderr=log) as daemon,
        socket.socket() as idle_client,
    ):
        try:
            eventually(lambda: idle_client.connect_ex(("127.0.0.1", port)) == 0)
            yield port, hotplug
        finally:
            daemon.terminate()


def outcome(limit):
    return limit["value"], limit["country"], limit["speed_mps"] and round(limit["speed_mps"]), limit["overspeed"]


@needs(GPSD, "gpsd")
def test_gpsd_and_j1939_give_live_what_a_replay_gives_also_when_each_is_unplugged(tmp_path, config_file):
    def heard(can_state, gnss_state):
        wanted = {"can": can_state, "gnss": gnss_state}
        live.until(
            "health", lambda health: {n: each["state"] == "ok" for n, each in health["inputs"].items()} == wanted
        )

    def gives(speed_mps, overspeed):
        """For long enough that a replay, whose messages fall at other moments, must give it too."""
        phases.append((80, "DE", speed_mps, overspeed))
        for _ in range(3):
            live.until("limit", lambda limit: outcome(limit) == phases[-1])

    def plug_receiver_in():
        receiver.link.chmod(0o666)  # gpsd has given up root by now
        hotplug(receiver.link.readlink())

    clip, phases = drive_past(tmp_path / "road.mp4", 120, then_s=2), []
    can_out, serial_out = Cable(tmp_path / "can out"), Cable(tmp_path / "serial out")
    with (
        gpsd(tmp_path) as (port, hotplug),
        talking(tmp_path / "gps", lambda: gga(now(), 50.0) + rmc(now(), 50.0, speed_mps=15)) as receiver,
        talking(tmp_path / "j1939", lambda: "t1232AABB\r" + wheel_speed(90)) as bus,
    ):
        plug_receiver_in()
        config = config_file(
            f"[vehicle]\nclass = 'truck'\n[gnss]\ngpsd = '127.0.0.1:{port}'\n[recording]\nfolder = 'drives'\n"
            f"[can_input]\ninterface = 'slcan'\nchannel = '{bus.link}'\nj1939 = true\n"
            f"[can]\ninterface = 'slcan'\nchannel = '{can_out.link}'\n[serial]\nport = '{serial_out.link}'\n"
            "[limit]\nmax_blind_s = 600\nmax_blind_m = 1e5\n"
        )
        with Observer("--source", clip, "--loop", "--config", config) as live:
            heard(True, True)
            gives(25, overspeed=True)
            eventually(lambda: any(f["Overspeed"] for f in can_frames(can_out.read(), "SignTrackStatus")))
            eventually(
                lambda: ["sign", "1", "90.0", "0", "DE"] in [f[1:6] for f in sentences(serial_out.read(), "PSTKV")]
            )
            bus.unplug()
            gives(15, overspeed=False)
            receiver.unplug()
            gives(None, overspeed=False)
            heard(False, False)
            receiver.plug()
            plug_receiver_in()
            gives(15, overspeed=False)
            bus.plug()
            gives(25, overspeed=True)
            heard(True, True)
    can_out.unplug()
    serial_out.unplug()
    assert b"L\r" in bus.received and not re.search(rb"[OtT]", bus.received)
    settings = Config(camera=CameraConfig(str(tmp_path / "drives")), limit=load_config(config).limit)
    for messages in (stored_messages(tmp_path / "drives"), replay(settings)):
        outcomes = [outcome(asdict(message)) for message in messages if message.topic == "limit"]
        assert {value for value, country, *_ in outcomes if country} <= {None, 80}
        in_order = iter(outcomes)
        assert [phase for phase in phases if phase in in_order] == phases
