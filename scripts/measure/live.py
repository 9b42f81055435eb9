"""Does the live service hold its budget on a looped clip? Also the soak test, given long enough."""

from __future__ import annotations

import argparse
import contextlib
import gc
import json
import multiprocessing
import os
import pty
import socket
import tempfile
import threading
import time
from pathlib import Path
from random import Random

import numpy as np
import psutil
import zmq

from scripts.measure.observer import Observer, Record

BUDGET_MS = 33
PORT = 5599


def budget_figures(frames: list[Record]) -> Record:
    latency_ms = np.array([(frame["received_ns"] - frame["capture_ns"]) / 1e6 for frame in frames])
    seconds = (frames[-1]["capture_ns"] - frames[0]["capture_ns"]) / 1e9
    return {
        "frames": len(frames),
        "unanswered": frames[-1]["frame"] - frames[0]["frame"] + 1 - len({frame["frame"] for frame in frames}),
        "in_time": round(float((latency_ms <= BUDGET_MS).mean()), 5),
        "tracked": round(sum(frame["status"] == "tracked" for frame in frames) / len(frames), 5),
        "key_frames_per_s": round(len({frame["examined"] for frame in frames}) / seconds, 1),
        "latency_ms_p50_p99_max": np.percentile(latency_ms, (50, 99, 100)).round(1).tolist(),
    }


def footprint(processes: list[psutil.Process]) -> Record:
    return {
        "pss_mb": round(sum(process.memory_full_info().pss for process in processes) / 1e6, 1),
        "descriptors": sum(process.num_fds() for process in processes),
        "cpu_s": round(sum(sum(process.cpu_times()[:2]) for process in processes), 1),
    }


def send_garbage(supervisor_pid: int, port: int, seconds: float) -> None:
    """Random bytes, raw and in ZeroMQ frames, to every socket that this run of the service has bound."""
    rng, context = Random(0), zmq.Context()
    children = psutil.Process(supervisor_pid).children()
    paths = {c.laddr for child in children for c in child.net_connections("unix") if c.laddr.startswith("/")}
    pushers = [context.socket(zmq.PUSH) for _ in paths]
    for pusher, path in zip(pushers, paths, strict=True):
        pusher.connect(f"ipc://{path}")
    deaf = context.socket(zmq.SUB)
    deaf.setsockopt(zmq.RCVHWM, 1)
    deaf.subscribe(b"")
    deaf.connect(f"tcp://127.0.0.1:{port}")
    for _ in range(int(seconds * 20)):
        for family, address in ((socket.AF_INET, ("127.0.0.1", port)), *((socket.AF_UNIX, path) for path in paths)):
            with socket.socket(family) as raw, contextlib.suppress(OSError):
                raw.settimeout(0.05)
                raw.connect(address)
                raw.sendall(rng.randbytes(4096))
        for pusher in pushers:
            with contextlib.suppress(zmq.Again):
                pusher.send(rng.randbytes(rng.randint(1, 4096)), zmq.NOBLOCK)
        time.sleep(0.05)
    context.destroy(0)


def blocked_serial_port() -> str:
    _, port = pty.openpty()
    os.set_blocking(port, False)
    with contextlib.suppress(BlockingIOError):
        while os.write(port, b"x" * 256):
            pass
    return os.ttyname(port)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--warm-up", type=float, default=10, help="seconds before memory is first read")
    parser.add_argument("--hostile", action="store_true", help="add a deaf subscriber, a full serial port and garbage")
    arguments = parser.parse_args()
    gc.disable()  # a collection here would be counted as the service's latency
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
        config.write(f'[serial]\nport = "{blocked_serial_port()}"' if arguments.hostile else "")
        config.flush()
        with Observer(
            "--source", arguments.clip, "--loop", "--config", config.name, endpoint=f"tcp://127.0.0.1:{PORT}"
        ) as observer:
            first = observer.until("frame", lambda frame: frame["status"] == "tracked")
            hostile = multiprocessing.get_context("spawn").Process(
                target=send_garbage, args=(observer.service.pid, PORT, arguments.seconds)
            )
            if arguments.hostile:
                hostile.start()
            processes, early = observer.processes(), {}
            threading.Timer(arguments.warm_up, lambda: early.update(footprint(processes))).start()
            observer.listen(arguments.seconds)
            late, health = footprint(processes), observer.on("health")[-1]
            if arguments.hostile:
                hostile.terminate()
                hostile.join()
    print(json.dumps({
        "start_to_tracked_s": round((first["received_ns"] - observer.started_ns) / 1e9, 2),
        **budget_figures(observer.on("frame")),
        "after_warm_up": early,
        "at_the_end": late,
        "stage_ms": {name: list(stage["times"].values()) for name, stage in health["stages"].items()},
        "restarts": sum(stage["restarts"] for stage in health["stages"].values()),
        "shed": health["shed"],
    }))  # fmt: skip


if __name__ == "__main__":
    main()
