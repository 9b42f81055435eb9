"""Kill, then freeze, every stage in turn on a looped clip, and time the recovery."""

from __future__ import annotations

import argparse
import json
import os
import signal
import time
from pathlib import Path

from scripts.measure.observer import Observer, Record

APART_S = 6


def recover(observer: Observer, stage: str, fault: signal.Signals) -> Record:
    """Faults one stage, and waits for a tracked frame on which a later frame has been examined."""
    health = observer.until("health", lambda health: all(s["state"] == "running" for s in health["stages"].values()))
    before = observer.until("frame")
    os.kill(health["stages"][stage]["pid"], fault)
    fault_ns = time.monotonic_ns()
    after = observer.until("frame", lambda f: f["status"] == "tracked" and (f["examined"] or 0) > before["frame"] + 1)
    numbers = [frame["frame"] for frame in observer.on("frame", before["received_ns"])]
    return {
        "stage": stage,
        "fault": fault.name,
        "recovery_s": round((after["received_ns"] - fault_ns) / 1e9, 2),
        "unanswered": numbers[-1] - numbers[0] + 1 - len(numbers),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    with Observer("--source", parser.parse_args().clip, "--loop") as observer:
        for stage in observer.until("health")["stages"]:
            for fault in (signal.SIGKILL, signal.SIGSTOP):
                started = time.monotonic()
                print(json.dumps(recover(observer, stage, fault)), flush=True)
                observer.listen(APART_S - 0.5 - (time.monotonic() - started))
        limits = {(sign["value"], sign["unit"]) for sign in observer.on("sign") if sign["kind"] == "speed_limit"}
        print(json.dumps({"limits_published": list(limits)}))


if __name__ == "__main__":
    main()
