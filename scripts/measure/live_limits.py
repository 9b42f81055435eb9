"""Does the live service give the limits that `replay` gives on the real drives, inside its budget?"""

from __future__ import annotations

import argparse
import gc
import itertools
import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from scripts.measure.live import budget_figures
from scripts.measure.observer import Observer, Record
from scripts.measure.tables import print_header, print_row


def in_turn(limits: Iterable[Record]) -> list[int | None]:
    return [value for value, _ in itertools.groupby(limit["value"] for limit in limits)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    gc.disable()  # a collection here would be counted as the service's latency
    print_header("The limits in force, in turn", ["drive", "replay", "live", "frames", "unanswered", "in time"])
    for label in sorted((parser.parse_args().data / "drives").glob("*.json")):
        video, region = label.with_suffix(".mp4"), json.loads(label.read_text())["region"]
        command = [sys.executable, "-m", "edge_app", "replay", "--json", "--region", region, video]
        replayed = [json.loads(line)["limit"] for line in subprocess.check_output(command).splitlines()]
        with Observer("--source", video, "--region", region) as observer:
            observer.until_exit()
        budget = budget_figures(observer.on("frame"))
        figures = (budget[name] for name in ("frames", "unanswered", "in_time"))
        print_row(label.stem, in_turn(replayed), in_turn(observer.on("limit")), *figures)


if __name__ == "__main__":
    main()
