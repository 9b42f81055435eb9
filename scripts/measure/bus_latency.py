"""From the capture of the frame that puts a limit in force to that limit at the far end of a pty, on CAN and serial."""

from __future__ import annotations

import argparse
import json
import os
import pty
import re
import select
import tempfile
import threading
import time
import tty
from collections.abc import Iterator

from edge_app.assets import DEMO_DRIVE
from scripts.measure.observer import Observer, Record

LIMIT_ON_THE_WIRE = {"can": (rb"t5A08....(..)", 16), "serial": (rb"\$PSTKL,\d+,known,(\d+),", 10)}


def watch(far_end: int, bus: str, changes: list[tuple[int, int]]) -> None:
    pattern, base = LIMIT_ON_THE_WIRE[bus]
    while select.select([far_end], [], []):
        received_ns = time.monotonic_ns()
        for digits in re.findall(pattern, os.read(far_end, 4096)):
            if (value := int(digits, base)) != 255 and (not changes or changes[-1][0] != value):
                changes.append((value, received_ns))


def changes_of_limit(messages: list[Record]) -> Iterator[tuple[int, int]]:
    """Each new value, and the capture of its frame, whose message follows it."""
    value = last = None
    for message in messages:
        if message["topic"] == "limit":
            value = message["value"] or value
        elif message["topic"] == "frame" and value != last:
            last = value
            yield value, message["capture_ns"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    seconds, ports, changes = parser.parse_args().seconds, {}, {bus: [] for bus in LIMIT_ON_THE_WIRE}
    for bus in LIMIT_ON_THE_WIRE:
        far_end, near_end = pty.openpty()
        tty.setraw(near_end)
        ports[bus] = os.ttyname(near_end)
        threading.Thread(target=watch, args=(far_end, bus, changes[bus]), daemon=True).start()
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
        config.write(f"[can]\ninterface = 'slcan'\nchannel = '{ports['can']}'\n[serial]\nport = '{ports['serial']}'")
        config.flush()
        with Observer("--source", DEMO_DRIVE, "--loop", "--config", config.name) as observer:
            observer.listen(seconds)
    caused = list(changes_of_limit(observer.messages))
    for bus, arrivals in changes.items():
        delays_ms = [
            min(at_ns - capture_ns for sent, at_ns in arrivals if sent == value and at_ns > capture_ns) / 1e6
            for value, capture_ns in caused
        ]
        least, most = round(min(delays_ms), 1), round(max(delays_ms), 1)
        print(json.dumps({"bus": bus, "limits": len(delays_ms), "min_ms": least, "max_ms": most}))


if __name__ == "__main__":
    main()
