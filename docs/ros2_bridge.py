"""Republishes a running service on ROS 2 topics. Usage: python ros2_bridge.py [ENDPOINT] [--ros-args ...]"""

import contextlib
import math
import sys

import msgspec
import rclpy
from rclpy.utilities import remove_ros_args, try_shutdown
from std_msgs.msg import Float32, String

from edge_app.client import Silence, Subscriber
from edge_app.messages import DEFAULT_ENDPOINT, LimitMessage, Message

TOPICS = ("sign", "limit", "health")
METRES_PER_SECOND = {"km/h": 1 / 3.6, "mph": 0.44704}
QUEUE_DEPTH = 10

rclpy.init(args=sys.argv)
node = rclpy.create_node("signtrack")
as_json = {topic: node.create_publisher(String, f"signtrack/{topic}", QUEUE_DEPTH) for topic in TOPICS}
speed_limit = node.create_publisher(Float32, "signtrack/speed_limit_mps", QUEUE_DEPTH)
endpoint, *_ = [*remove_ros_args(sys.argv)[1:], DEFAULT_ENDPOINT]

with Subscriber(endpoint, TOPICS) as subscriber, contextlib.suppress(KeyboardInterrupt):
    for item in subscriber:
        if not rclpy.ok():
            break
        if isinstance(item, Message):
            as_json[item.topic].publish(String(data=msgspec.json.encode(item).decode()))
        else:
            node.get_logger().warning(repr(item))
        # NaN says that the limit or its unit is unknown, or that the service has gone quiet.
        if isinstance(item, LimitMessage) and item.value and item.unit:
            speed_limit.publish(Float32(data=item.value * METRES_PER_SECOND[item.unit]))
        elif isinstance(item, LimitMessage | Silence):
            speed_limit.publish(Float32(data=math.nan))

node.destroy_node()
try_shutdown()
