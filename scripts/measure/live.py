"""Does the live service hold its budget on a looped clip? Also the soak test, given long enough."""

from __future__ import annotations

import argparse
import contextlib
import gc
import itertools
import json
import multiprocessing
import os
import pty
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import numpy as np
import psutil
import tomlkit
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
    rows = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):  # a viewer's process comes and goes
            pss_mb, cpu_s = process.memory_full_info().pss / 1e6, sum(process.cpu_times()[:2])
            rows.append((process.name().removeprefix("st-"), pss_mb, process.num_fds(), cpu_s))
    _, memories, descriptors, times = zip(*rows, strict=True)
    return {
        "pss_mb": round(sum(memories), 1),
        "descriptors": sum(descriptors),
        "cpu_s": round(sum(times), 1),
        "pss_mb_and_cpu_s": {name: (round(pss_mb), round(cpu_s, 2)) for name, pss_mb, _, cpu_s in rows},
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


def read_updates(url: str, pictures: Synchronized[int]) -> None:
    """Takes all that an open page takes. A browser's own work belongs to the phone, not to the vehicle."""
    address, shown, cards = urlsplit(url).netloc, -1, {}
    news, glimpses = HTTPConnection(address), HTTPConnection(address)
    news.request("GET", "/updates")
    threading.Thread(target=news.getresponse().read, daemon=True).start()
    while True:
        asked_s = time.monotonic()
        glimpses.request("GET", f"/glimpse?px=960&shown={shown}&cards={'+'.join(cards.values())}")
        glimpse = json.load(glimpses.getresponse())
        if card := glimpse.get("card"):
            cards[card["key"]] = card["version"]
        cards = {key: version for key, version in cards.items() if key in glimpse["order"]}
        if (picture := glimpse.get("picture")) and picture["preview"]["jpeg"]:
            shown, pictures.value = picture["frame"]["frame"], pictures.value + 1
        time.sleep(max(asked_s + 0.1 - time.monotonic(), 0))


@contextlib.contextmanager
def open_page(endpoint: str) -> Iterator[tuple[psutil.Process, Synchronized[int]]]:
    processes = multiprocessing.get_context("spawn")
    command, pictures = [sys.executable, "-m", "edge_app", "view", endpoint, "--port", "0"], processes.Value("q")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        reader = processes.Process(target=read_updates, args=(viewer.stdout.readline().split()[-1], pictures))
        reader.start()
        try:
            yield psutil.Process(viewer.pid), pictures
        finally:
            reader.terminate()
            viewer.terminate()


def send_hints(endpoint: str) -> None:
    socket = zmq.Context().socket(zmq.PUB)
    socket.connect(endpoint)
    for count in itertools.count():
        socket.send_json(
            {"speed_mps": 15 + count % 9 / 10, "position": {"latitude": 48, "longitude": 11 + count / 1e7}}
        )
        time.sleep(0.02)


def settings(arguments: argparse.Namespace, folder: Path) -> str:
    wanted = {
        "serial": arguments.hostile and {"port": blocked_serial_port()},
        "recording": arguments.record and {"folder": "drives", "encode": arguments.record == "encoded"},
        "hints": arguments.hints and {"endpoint": f"ipc://{folder}/hints"},
    }
    return tomlkit.dumps({name: table for name, table in wanted.items() if table})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--warm-up", type=float, default=10, help="seconds before memory is first read")
    parser.add_argument("--hostile", action="store_true", help="add a deaf subscriber, a full serial port and garbage")
    parser.add_argument("--record", nargs="?", const="packets", choices=("packets", "encoded"), help="keep every frame")
    parser.add_argument("--view", action="store_true", help="keep a page open; signtrack view counts in the footprint")
    parser.add_argument("--hints", action="store_true", help="send speed and position 50 times a second")
    arguments = parser.parse_args()
    gc.disable()  # a collection here would be counted as the service's latency
    endpoint, viewers, pictures = f"tcp://127.0.0.1:{PORT}", [], None
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (config := folder / "config.toml").write_text(settings(arguments, folder))

        def beside(work: Callable[..., None], *given: object) -> None:
            process = multiprocessing.get_context("spawn").Process(target=work, args=given)
            process.start()
            stack.callback(process.terminate)

        if arguments.hints:
            beside(send_hints, f"ipc://{folder}/hints")
        if arguments.view:
            *viewers, pictures = stack.enter_context(open_page(endpoint))
        observer = stack.enter_context(
            Observer("--source", arguments.clip, "--loop", "--config", config, endpoint=endpoint)
        )
        first = observer.until("frame", lambda frame: frame["status"] == "tracked")
        if arguments.hostile:
            beside(send_garbage, observer.service.pid, PORT, arguments.seconds)
        early: Record = {}
        threading.Timer(arguments.warm_up, lambda: early.update(footprint(observer.processes() + viewers))).start()
        observer.listen(arguments.seconds)
        late, health = footprint(observer.processes() + viewers), observer.on("health")[-1]
        recorded_mb = sum(path.stat().st_size for path in folder.glob("drives/*")) / 1e6
    print(json.dumps({
        "start_to_tracked_s": round((first["received_ns"] - observer.started_ns) / 1e9, 2),
        **budget_figures(observer.on("frame")),
        "after_warm_up": early,
        "at_the_end": late,
        "stage_ms": {name: list(stage["times"].values()) for name, stage in health["stages"].items()},
        "restarts": sum(stage["restarts"] for stage in health["stages"].values()),
        "shed": health["shed"],
        "recording": health["recording"] and health["recording"] | {"mb": round(recorded_mb, 1)},
        "hints": health["hints"],
        "page_pictures_per_s": pictures and round(pictures.value / arguments.seconds, 1),
    }))  # fmt: skip


if __name__ == "__main__":
    main()
