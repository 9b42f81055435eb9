import json
import threading
import time
from contextlib import contextmanager

import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from edge_app.config import CameraConfig, Config, HintsConfig
from edge_app.memory.ring import FrameRing
from edge_app.memory.state import SharedState
from edge_app.messages import Hint, HintsHealth, Position
from edge_app.runtime.replay import replay
from edge_app.stages import table
from edge_app.stages.hints import MAX_BYTES, MOST_EACH_TICK, FreshHints
from edge_app.stages.stage import Context
from scripts.measure.observer import Observer
from tests.support import eventually

SECOND = 10**9
NOW = 100 * SECOND


@contextmanager
def sender(endpoint):
    with zmq.Context() as context, context.socket(zmq.PUB) as socket:
        socket.setsockopt(zmq.LINGER, 0)
        socket.setsockopt(zmq.RECONNECT_IVL, 10)
        socket.connect(endpoint)
        yield socket


@contextmanager
def sending(endpoint, make):
    def send():
        with sender(endpoint) as socket:
            while not done.wait(0.05):
                for content in make():
                    socket.send(content if isinstance(content, bytes) else json.dumps(content).encode())

    done, thread = threading.Event(), threading.Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def heard(*contents):
    health = HintsHealth()
    fresh = FreshHints(HintsConfig(), health)
    for content in contents:
        fresh.hear(content if isinstance(content, bytes) else json.dumps(content).encode(), NOW)
    return fresh, health


def test_each_field_goes_stale_on_its_own():
    fresh, health = heard(
        {"speed_mps": 20, "time_ns": NOW - SECOND // 2},
        b'\xef\xbb\xbf{"ignore": [[0, 0, 0.3, 1]], "yaw_rate_dps": null}\r\n',
        {"position": {"latitude": 48.1, "longitude": 11.6}},
        {"speed_mps": 5, "time_ns": NOW - SECOND * 3 // 4},
        {"look": [], "time_ns": NOW - 2 * SECOND},
    )
    assert (health.accepted, health.stale, health.malformed) == (3, 2, 0)
    assert fresh.at(NOW) == {"speed_mps": 20, "ignore": [(0, 0, 0.3, 1)], "position": Position(48.1, 11.6)}
    assert [sorted(fresh.at(NOW + tenths * SECOND // 10)) for tenths in (7, 15, 21)] == [
        ["ignore", "position"],
        ["position"],
        [],
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"speed_kmh": 50}, "unknown field 'speed_kmh'"),
        ({"speed_mps": 500}, "speed_mps"),
        (b'{"speed_mps": NaN}', "malformed"),
        ({"position": {"latitude": 91, "longitude": 0}}, "latitude"),
        ({"ignore": [[0, 0, 640, 360]]}, "ignore"),
        ({"look": [[0, 0, 1, 1]] * 65}, "64"),
        ({"speed_mps": 1, "time_ns": 1_800_000_000 * SECOND}, "CLOCK_MONOTONIC"),
        ({}, "says nothing"),
        (b'{"look":' + b"[" * 9000, ""),
        (b" " * (MAX_BYTES + 1), "over the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_hint_is_dropped_whole_and_explained(content, cause):
    fresh, health = heard(content)
    assert (health.malformed, fresh.at(NOW)) == (1, {}) and cause in health.detail


VALUES = st.recursive(st.none() | st.floats() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=4))


@given(st.binary() | st.dictionaries(st.sampled_from(Hint.__struct_fields__) | st.text(), VALUES, max_size=3))
def test_any_message_is_counted_exactly_once(content):
    _, health = heard(content)
    assert health.accepted + health.stale + health.malformed == 1


def test_the_stages_are_told_of_changes_and_staleness_and_reminded(tmp_path):
    config = Config(hints=HintsConfig(f"ipc://{tmp_path}/hints"))
    stage = table.HINTS.build(Context(config, FrameRing(), SharedState(["hints"]), "run"))
    with sender(config.hints.endpoint) as socket:
        (hints,) = eventually(
            lambda: (
                socket.send_multipart([b"topic", b'{"speed_mps": 9}']) or [h for h in stage.tick(NOW) if h.speed_mps]
            )
        )
        assert {spec.name for spec in table.readers_of(hints)} == {"roi", "swt", "tracker", "publisher"}
        eventually(
            lambda: (
                [socket.send(b"{}") for _ in range(5 * MOST_EACH_TICK)]
                and not stage.tick(NOW)
                and stage.report.hints.excess
            )
        )
    told = [[hints.speed_mps for hints in stage.tick(NOW + tenths * SECOND // 10)] for tenths in (0, 3, 6, 7, 25, 26)]
    stage.close()
    assert told == [[], [], [9], [], [None], []]


def test_a_flood_from_one_sender_costs_another_nothing(tmp_path):
    def heard_after(hint):
        polite.send_json(hint)
        for _ in range(10 * MOST_EACH_TICK):
            flooder.send_json({"yaw_rate_dps": 1})
        time.sleep(0.05)
        stage.tick(NOW)
        return stage.report.hints.fresh

    config = Config(hints=HintsConfig(f"ipc://{tmp_path}/hints"))
    stage = table.HINTS.build(Context(config, FrameRing(), SharedState(["hints"]), "run"))
    with sender(config.hints.endpoint) as polite, sender(config.hints.endpoint) as flooder:
        eventually(lambda: "yaw_rate_dps" in heard_after({"look": []}) and stage.report.hints.excess)
        eventually(lambda: "speed_mps" in heard_after({"speed_mps": 9}))
    stage.close()


def test_nothing_listens_unless_configured():
    assert table.live_stages(Config()) == table.STAGES


def test_signs_get_positions_live_and_again_from_the_recording(limit_clip, tmp_path, config_file):
    def vehicle():
        latitude = 40 + (time.monotonic() - started) / 100
        return {"position": {"latitude": latitude, "longitude": -75}}, b"junk", {"look": [], "time_ns": 1}

    endpoint, started = f"ipc://{tmp_path}/hints", time.monotonic()
    config = config_file(f"[hints]\nendpoint = '{endpoint}'\n[recording]\nfolder = 'drives'")
    with sending(endpoint, vehicle), Observer("--source", limit_clip, "--loop", "--config", config) as live:
        sign = live.until("sign", lambda sign: sign["kind"] == "speed_limit" and sign["position"])
        health = live.until("health", lambda health: health["recording"]["frames"] > 54)["hints"]
    assert health["fresh"] == ["position"] and min(health["accepted"], health["stale"], health["malformed"]) > 0
    messages = replay(Config(camera=CameraConfig(str(tmp_path / "drives"))))
    confirmed, *_, left = (m.position for m in messages if m.topic == "sign" and m.kind == "speed_limit")
    assert sign["position"]["longitude"] == confirmed.longitude == -75 and confirmed.latitude < left.latitude
