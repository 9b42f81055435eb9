"""Republishes a running service on ROS 2 topics, and passes odometry on to it as hints.

Usage: python ros2_bridge.py [ENDPOINT] [--ros-args -p frame_id:=camera_link -p hints:=ENDPOINT -r odom:=TOPIC]
"""

import contextlib
import math
import sys
import threading
import time

import msgspec
import rclpy
import zmq
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from rclpy.utilities import remove_ros_args, try_shutdown
from std_msgs.msg import Float32, Header, String
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from edge_app.client import Silence, Subscriber
from edge_app.messages import DEFAULT_ENDPOINT, FrameMessage, Hint, LimitMessage, Message, TrackedSign, TrackedWord

JSON_TOPICS = ("sign", "limit", "health")
METRES_PER_SECOND = {"km/h": 1 / 3.6, "mph": 0.44704}
QUEUE_DEPTH = 10
BEARING_ERROR = math.radians(1)

rclpy.init(args=sys.argv)
node = rclpy.create_node("signtrack")
endpoint, *_ = [*remove_ros_args(sys.argv)[1:], DEFAULT_ENDPOINT]
frame_id = node.declare_parameter("frame_id", "camera_link").value
as_json = {topic: node.create_publisher(String, f"signtrack/{topic}", QUEUE_DEPTH) for topic in JSON_TOPICS}
speed_limit = node.create_publisher(Float32, "signtrack/speed_limit_mps", QUEUE_DEPTH)
signs = node.create_publisher(Detection2DArray, "signtrack/sign_detections", QUEUE_DEPTH)
words = node.create_publisher(Detection2DArray, "signtrack/word_detections", QUEUE_DEPTH)
hints = zmq.Context.instance().socket(zmq.PUB)
hints.setsockopt(zmq.LINGER, 0)
hints.setsockopt(zmq.IMMEDIATE, 1)  # no old speeds wait for a service that is down
hints.connect(node.declare_parameter("hints", "tcp://127.0.0.1:5591").value)


def pass_on(odometry: Odometry) -> None:
    twist = odometry.twist.twist
    hints.send(msgspec.json.encode(Hint(speed_mps=twist.linear.x, yaw_rate_dps=math.degrees(twist.angular.z))))


def spin() -> None:
    with contextlib.suppress(ExternalShutdownException):
        rclpy.spin(node)


def header_at(capture_ns: int) -> Header:
    """The frame's capture, on the node's clock."""
    header, age_ns = Header(frame_id=frame_id), time.monotonic_ns() - capture_ns
    header.stamp.sec, header.stamp.nanosec = divmod(max(node.get_clock().now().nanoseconds - age_ns, 0), 10**9)
    return header


def class_of(item: TrackedSign | TrackedWord) -> str:
    if isinstance(item, TrackedWord):
        return item.text or ""
    return ":".join(str(part) for part in (item.kind, item.value, item.unit, *item.conditions) if part)


def hypothesis_of(item: TrackedSign | TrackedWord) -> ObjectHypothesisWithPose:
    """With x ahead and y to the left. The pose looks along the bearing, and has no position without a distance."""
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = class_of(item), float(item.score)
    bearing = math.nan if item.bearing_deg is None else math.radians(item.bearing_deg)
    distance, cos, sin = item.distance_m or math.nan, math.cos(bearing), math.sin(bearing)
    pose, covariance = result.pose.pose, result.pose.covariance
    pose.position.x, pose.position.y = distance * cos, distance * sin
    pose.orientation.z, pose.orientation.w = math.sin(bearing / 2), math.cos(bearing / 2)
    along, across = (item.distance_error_m or math.nan) ** 2, (distance * BEARING_ERROR) ** 2
    covariance[0], covariance[7] = along * cos**2 + across * sin**2, along * sin**2 + across * cos**2
    covariance[1] = covariance[6] = (along - across) * cos * sin
    return result


def detection_of(item: TrackedSign | TrackedWord, header: Header) -> Detection2D:
    detection = Detection2D(header=header, id=str(item.track), results=[hypothesis_of(item)])
    (x, y, width, height), box = item.box, detection.bbox
    box.center.position.x, box.center.position.y = x + width / 2, y + height / 2
    box.size_x, box.size_y = width, height
    return detection


def publish_frame(frame: FrameMessage) -> None:
    if frame.status == "missed" or frame.blind:  # an empty array would say that nothing is there
        return
    header = header_at(frame.capture_ns)
    for publisher, items in ((signs, frame.signs), (words, frame.words)):
        publisher.publish(Detection2DArray(header=header, detections=[detection_of(item, header) for item in items]))


node.create_subscription(Odometry, "odom", pass_on, qos_profile_sensor_data)
spinner = threading.Thread(target=spin, daemon=True)
spinner.start()

with Subscriber(endpoint) as subscriber, contextlib.suppress(KeyboardInterrupt):
    for item in subscriber:
        if not rclpy.ok():
            break
        if isinstance(item, FrameMessage):
            publish_frame(item)
        elif isinstance(item, Message):
            as_json[item.topic].publish(String(data=msgspec.json.encode(item).decode()))
        else:
            node.get_logger().warning(repr(item))
        # NaN says that the limit or its unit is unknown, or that the service has gone quiet.
        if isinstance(item, LimitMessage) and item.value and item.unit:
            speed_limit.publish(Float32(data=item.value * METRES_PER_SECOND[item.unit]))
        elif isinstance(item, LimitMessage | Silence):
            speed_limit.publish(Float32(data=math.nan))

try_shutdown()
spinner.join()
node.destroy_node()
hints.close()
