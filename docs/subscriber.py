"""Prints the limit in force, with pyzmq alone. Usage: python subscriber.py [ENDPOINT]"""

import json
import sys
import time

import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.subscribe("limit")
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5590")
while True:
    if not socket.poll(2000):  # it comes each second
        print("unknown: no service", flush=True)
        continue
    _topic, payload = socket.recv_multipart()
    limit = json.loads(payload)
    if time.monotonic_ns() - limit["time_ns"] > 2e9:  # on the same machine
        print("unknown: this subscriber has fallen behind", flush=True)
        continue
    print(limit["state"], limit["value"], limit["unit"], flush=True)
