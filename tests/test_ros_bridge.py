"""The bridge, over real sockets, against a stand-in for ROS whose messages have the fields of the real ones."""

import json
import math
import runpy
import sys
import threading
import time
from collections import defaultdict
from dataclasses import field, make_dataclass
from types import SimpleNamespace

import msgspec
import pytest
import zmq

from edge_app.messages import FrameMessage, Hint, LimitMessage, TrackedSign, TrackedWord
from tests.support import ROOT

ROS_AHEAD_NS = 1_800_000_000 * 10**9


def message_type(**factories):
    """Like a generated class, it refuses a field that it lacks."""
    fields = [(name, object, field(default_factory=factory)) for name, factory in factories.items()]
    return make_dataclass("Message", fields, slots=True)


Header = message_type(stamp=message_type(sec=int, nanosec=int), frame_id=str)
Pose = message_type(
    position=message_type(x=float, y=float, z=float), orientation=message_type(x=float, y=float, z=float, w=float)
)
Pose2D = message_type(position=message_type(x=float, y=float), theta=float)
VISION_MSGS = SimpleNamespace(
    Detection2DArray=message_type(header=Header, detections=list),
    Detection2D=message_type(
        header=Header, results=list, bbox=message_type(center=Pose2D, size_x=float, size_y=float), id=str
    ),
    ObjectHypothesisWithPose=message_type(
        hypothesis=message_type(class_id=str, score=float), pose=message_type(pose=Pose, covariance=lambda: [0.0] * 36)
    ),
)


def frame(seq, **changes):
    sign = TrackedSign(
        track=7, box=(100, 50, 40, 60), kind="speed_limit", value=50, unit="km/h", conditions=["wet"], score=0.9,
        bearing_deg=30, distance_m=20, distance_error_m=2,
    )  # fmt: skip
    word = TrackedWord(track=3, box=(1, 2, 3, 4), text="Library", score=0.8, bearing_deg=-10)
    fields = {"status": "tracked", "blind": False, "words": [word], "signs": [sign]} | changes
    return FrameMessage(seq=seq, frame=seq, capture_ns=5_250_000_000, examined=0, **fields)


@pytest.fixture(scope="module")
def bridged(tmp_path_factory):
    """What the bridge published by topic, and the hints that it sent."""
    folder, published, callbacks = tmp_path_factory.mktemp("ros"), defaultdict(list), {}
    limits = [(50, "km/h"), (35, "mph"), (50, None), (None, None)]
    messages = [frame(0), frame(1, status="missed", signs=[]), frame(2, blind=True, signs=[])] + [
        LimitMessage(seq=seq, state="known" if value else "unknown", value=value, unit=unit)
        for seq, (value, unit) in enumerate(limits)
    ]

    def spin(node):
        twist = SimpleNamespace(linear=SimpleNamespace(x=1.5), angular=SimpleNamespace(z=math.pi / 6))
        while not hints.poll(20):
            callbacks["odom"](SimpleNamespace(twist=SimpleNamespace(twist=twist)))
        published["hints"].append(msgspec.json.decode(hints.recv(), type=Hint))
        for _ in range(4):  # a subscription to each topic
            service.recv()
        for message in messages:
            service.send_multipart([message.topic.encode(), msgspec.json.encode(message)])

    def ok():
        speeds = published["signtrack/speed_limit_mps"]
        if not published["signtrack/limit"]:  # on a busy machine, silence may come first
            speeds.clear()
        return len(speeds) <= len(limits)

    node = SimpleNamespace(
        create_publisher=lambda kind, topic, depth: SimpleNamespace(publish=published[topic].append),
        create_subscription=lambda kind, topic, callback, qos: callbacks.update({topic: callback}),
        declare_parameter=lambda name, value: SimpleNamespace(value={"hints": f"ipc://{folder}/h"}.get(name, value)),
        get_clock=lambda: SimpleNamespace(now=lambda: SimpleNamespace(nanoseconds=ROS_AHEAD_NS + time.monotonic_ns())),
        get_logger=lambda: SimpleNamespace(warning=print),
        destroy_node=print,
    )
    stand_ins = {
        "rclpy": SimpleNamespace(init=dict, create_node=lambda name: node, ok=ok, spin=spin),
        "rclpy.executors": SimpleNamespace(ExternalShutdownException=threading.BrokenBarrierError),
        "rclpy.qos": SimpleNamespace(qos_profile_sensor_data=None),
        "rclpy.utilities": SimpleNamespace(remove_ros_args=list, try_shutdown=print),
        "nav_msgs.msg": SimpleNamespace(Odometry=SimpleNamespace),
        "std_msgs.msg": SimpleNamespace(String=SimpleNamespace, Float32=SimpleNamespace, Header=Header),
        "vision_msgs.msg": VISION_MSGS,
    }
    context = zmq.Context.instance()
    with pytest.MonkeyPatch.context() as patch, context.socket(zmq.XPUB) as service, context.socket(zmq.SUB) as hints:
        for name, module in stand_ins.items():
            patch.setitem(sys.modules, name, module)
        patch.setattr(sys, "argv", ["bridge", f"ipc://{folder}/events"])
        service.bind(f"ipc://{folder}/events")
        hints.bind(f"ipc://{folder}/h")
        hints.subscribe("")
        runpy.run_path(str(ROOT / "docs/ros2_bridge.py"))
    return published


def test_the_limit_is_in_metres_a_second_and_nan_when_unknown(bridged):
    speeds = [message.data for message in bridged["signtrack/speed_limit_mps"]]
    # The last is for the silence that follows.
    assert speeds == pytest.approx([13.889, 15.646, math.nan, math.nan, math.nan], abs=0.001, nan_ok=True)
    assert [json.loads(message.data)["value"] for message in bridged["signtrack/limit"]] == [50, 35, 50, None]


def test_detections_are_stamped_with_their_capture_and_only_sent_for_what_was_seen(bridged):
    (array,) = bridged["signtrack/sign_detections"]
    stamp, (sign,) = array.header.stamp, array.detections
    assert stamp.sec - 1_800_000_000 + stamp.nanosec / 1e9 == pytest.approx(5.25, abs=0.2)
    assert (array.header.frame_id, sign.id) == ("camera_link", "7")
    assert (sign.bbox.center.position.x, sign.bbox.center.position.y, sign.bbox.size_y) == (120, 80, 60)
    (result,) = sign.results
    assert result.hypothesis.class_id == "speed_limit:50:km/h:wet"
    assert (result.pose.pose.position.x, result.pose.pose.position.y) == pytest.approx((17.32, 10), abs=0.01)
    assert result.pose.covariance[0] + result.pose.covariance[7] == pytest.approx(2**2 + 0.349**2, abs=0.01)


def test_a_word_without_a_distance_has_a_bearing_and_no_position(bridged):
    (result,) = bridged["signtrack/word_detections"][0].detections[0].results
    pose = result.pose.pose
    assert result.hypothesis.class_id == "Library" and math.isnan(pose.position.x)
    assert math.degrees(2 * math.atan2(pose.orientation.z, pose.orientation.w)) == pytest.approx(-10)


def test_odometry_becomes_a_hint(bridged):
    (hint,) = bridged["hints"]
    assert (hint.speed_mps, hint.yaw_rate_dps) == pytest.approx((1.5, 30))
