import functools
import itertools
import operator
import os
import re
import time
import typing
from contextlib import suppress
from urllib.parse import unquote

import cantools
import pytest
from can import CanError
from hypothesis import given
from hypothesis import strategies as st

from edge_app.bus.can_bus import DBC, CanBus
from edge_app.bus.serial_line import SerialLine, sentence
from edge_app.config import CanConfig
from edge_app.messages import (
    SIGN_KINDS,
    Basis,
    CameraHealth,
    CameraState,
    ConditionalLimit,
    HealthMessage,
    LimitMessage,
    UnknownReason,
)
from scripts.measure.observer import Observer
from tests.pictures import write_video
from tests.support import Cable, eventually

DATABASE = cantools.database.load_file(DBC)


def crc8_h2f(data):
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ (0x2F if crc & 0x80 else 0)) & 0xFF
    return crc ^ 0xFF


def sentences(received, name):
    found = []
    for body, checksum in re.findall(rb"^\$([^*\r\n]*)\*([0-9A-F]{2})\r$", received, re.MULTILINE):
        assert functools.reduce(operator.xor, body) == int(checksum, 16)
        found.append([unquote(field) for field in body.decode("ascii").split(",")])
    return [fields[1:] for fields in found if fields[0] == name]


def can_frames(received, name, frame_id=None):
    message, decoded = DATABASE.get_message_by_name(name), []
    for identity, data in re.findall(rb"t([0-9A-F]{3})8([0-9A-F]{16})\r", received):
        if int(identity, 16) == (frame_id or message.frame_id):
            payload = bytes.fromhex(data.decode())
            assert payload[0] == crc8_h2f(payload[1:])
            decoded.append({key: getattr(value, "name", value) for key, value in message.decode(payload).items()})
    return decoded


@pytest.fixture
def wired(tmp_path, config_file):
    can, serial = Cable(tmp_path / "can"), Cable(tmp_path / "serial")
    text = f"[can]\ninterface = 'SLCAN'\nchannel = '{can.link}'\nsign_id = 0x123\n[serial]\nport = '{serial.link}'\n"
    yield can, serial, config_file(text + "[limit]\nstate_file = 'limit.json'\nmax_blind_s = 2")
    can.unplug()
    serial.unplug()


def last_limits(can, serial):
    """State, value and blindness, as each bus last gave them."""
    frames, lines = can_frames(can.read(), "SignTrackLimit"), sentences(serial.read(), "PSTKL")
    on_can = [(f["LimitState"], f["LimitValue"], bool(f["Blind"])) for f in frames[-1:]]
    return on_can + [(line[1], int(line[2]) if line[2] else "unknown", line[5] == "blind") for line in lines[-1:]]


def test_the_reference_crc_is_autosars():
    assert crc8_h2f(b"123456789") == 0xDF


def test_the_dbc_names_every_value_that_can_be_sent_and_states_its_timing():
    for message, signal, literal in (
        ("SignEvent", "SignKind", typing.Literal[SIGN_KINDS]),
        ("Heartbeat", "CameraState", CameraState),
        ("Status", "Basis", Basis),
        ("Limit", "UnknownReason", UnknownReason),
    ):
        choices = DATABASE.get_message_by_name(f"SignTrack{message}").get_signal_by_name(signal).choices
        assert set(literal.__args__) <= set(map(str, choices.values()))
    limit = DATABASE.get_message_by_name("SignTrackLimit")
    assert (limit.cycle_time, limit.dbc.attributes["GenMsgTimeout"].value) == (100, 500)


@given(st.text())
def test_no_text_breaks_a_serial_line(text):
    line = sentence("PSTKS", 1, text)
    assert line.count(b"\n") == line.count(b"$") == line.count(b"*") == 1
    assert sentences(line, "PSTKS") == [["1", text]]


def test_the_warning_and_the_conditional_limits_are_on_both_buses(wired):
    can, serial, _ = wired
    others = [ConditionalLimit(80, "km/h", ["wet"]), ConditionalLimit(60, "km/h", ["trucks", "odd"], applies=False)]
    limit = LimitMessage(state="known", value=100, basis="rural", overspeed=True, speed_mps=30, conditional=others)
    empty = {"stages": {}, "degraded": [], "shed": {}, "frames": {}, "outputs": {}, "camera": CameraHealth()}
    health = HealthMessage(run="ab", uptime_s=1, blind=False, provider=None, shed_level=0, **empty)
    devices = CanBus(CanConfig(str(can.link), "slcan")), SerialLine(str(serial.link), 115_200)
    for device in devices:
        device.open()
        device.send_state(limit, health)
    eventually(lambda: len(can_frames(can.read(), "SignTrackConditional") + sentences(serial.read(), "PSTKC")) == 4)
    for device in devices:
        with suppress(CanError):  # as a link does
            device.close()
    (status,) = can_frames(can.read(), "SignTrackStatus")
    assert [status[key] for key in ("Overspeed", "Basis", "VehicleSpeed", "ConditionalCount")] == [1, "rural", 108, 2]
    keys = ("ConditionalValue", "Applies", "Wet", "Trucks", "OtherCondition")
    frames = [[frame[key] for key in keys] for frame in can_frames(can.read(), "SignTrackConditional")]
    assert frames == [[80, "undecided", 1, 0, 0], [60, "no", 0, 1, 1]]
    assert sentences(serial.read(), "PSTKV") == [["0", "rural", "1", "108.0", "0", "", "2"]]
    lines = [line[2:] for line in sentences(serial.read(), "PSTKC")]
    assert lines == [["80", "km/h", "wet", "undecided"], ["60", "km/h", "trucks|odd", "no"]]


def test_a_config_that_already_uses_a_newer_frames_id_keeps_it():
    assert CanConfig(limit_id=0x5A3).ids == {
        "Limit": 0x5A3,
        "SignEvent": 0x5A1,
        "Heartbeat": 0x5A2,
        "Conditional": 0x5A4,
    }


def test_limit_signs_and_heartbeat_reach_both_buses_and_survive_an_ignition_cycle(
    wired, limit_clip, limit_frames, tmp_path
):
    can, serial, config = wired
    with Observer("--source", limit_clip, "--config", config) as observer:
        assert observer.until_exit() == 0
    assert last_limits(can, serial) == [("known", 35, False)] * 2
    limits = can_frames(can.read(), "SignTrackLimit")
    assert (limits[0]["LimitValue"], limits[-1]["LimitUnit"]) == ("unknown", "mph")
    assert [frame["Counter"] for frame in limits] == [index % 16 for index in range(len(limits))]
    sign = can_frames(can.read(), "SignTrackSignEvent", 0x123)[0]
    assert (sign["Event"], sign["SignKind"], sign["SignValue"]) == ("confirmed", "speed_limit", 35)
    assert sentences(serial.read(), "PSTKS")[0][1:6] == ["confirmed", "1", "speed_limit", "35", "mph"]
    run = observer.messages[0]["run"][:8]
    assert can_frames(can.read(), "SignTrackHeartbeat")[-1]["RunId"] == int(run, 16)
    assert sentences(serial.read(), "PSTKH")[-1][1] == run

    (tmp_path / "limit.json.partial").write_text('{"format": 1, "val')  # a power cut in the middle of a write
    empty_road = write_video(tmp_path / "road.mp4", [frame[:, :600] for frame in limit_frames[:40]])
    with Observer("--source", empty_road, "--config", config) as observer:
        assert observer.until_exit() == 0
    assert last_limits(can, serial) == [("remembered", 35, False)] * 2
    assert {(limit["state"], 0 < limit["age_s"] < 120) for limit in observer.on("limit")} == {("remembered", True)}


@pytest.mark.parametrize(("cut", "state"), [(None, "remembered"), (21, "unknown")], ids=["format 1", "damaged"])
def test_stored_limits(limit_clip, tmp_path, cut, state):
    saved = '{"format":1,"value":50,"unit":"km/h","age_s":7,"expires_in_s":800,"boot_id":"x","uptime_s":9,'
    (tmp_path / "limit.json").write_text(f'{saved}"wall_clock_s":{time.time() - 3600}}}'[:cut])
    with Observer("--source", limit_clip, env=os.environ | {"STATE_DIRECTORY": str(tmp_path)}) as observer:
        limit = observer.until("limit")
    assert limit["state"] == state and (limit["age_s"] or 3607) >= 3607


@pytest.mark.parametrize(("fault", "cure"), [(Cable.unplug, Cable.plug), (Cable.block, Cable.unblock)])
def test_a_failed_output_holds_up_no_other_and_recovers_with_the_current_state(wired, limit_clip, fault, cure):
    *cables, config = wired
    with Observer("--source", limit_clip, "--loop", "--config", config) as observer:
        observer.until("limit", lambda limit: limit["value"])
        for name, cable, other in zip(("can", "serial"), cables, cables[::-1], strict=True):
            fault(cable)
            observer.until("health", lambda health, name=name: not health["outputs"][name]["ok"])
            other.read()
            other.received = b""
            eventually(other.read)
            cable.received = b""
            cure(cable)
            eventually(lambda: last_limits(*cables) == [("known", 35, False)] * 2)
            observer.until("health", lambda health, name=name: health["outputs"][name]["ok"])
    assert all(b["frame"] == a["frame"] + 1 for a, b in itertools.pairwise(observer.on("frame")))


def test_blindness_is_on_every_bus_and_in_time_ends_the_limit(wired, limit_frames, tmp_path):
    can, serial, config = wired
    clip = write_video(tmp_path / "dark.mp4", limit_frames + [limit_frames[0] * 0] * 300)
    with Observer("--source", clip, "--config", config) as observer:
        assert observer.until("limit", lambda limit: limit["blind"] and limit["value"])["value"] == 35
        eventually(lambda: last_limits(can, serial) == [("known", 35, True)] * 2)
        assert observer.until("limit", lambda limit: limit["value"] is None)["reason"] == "blind"
        eventually(lambda: last_limits(can, serial) == [("unknown", "unknown", True)] * 2)
        assert observer.until("health")["camera"]["state"] == "black"
