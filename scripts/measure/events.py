"""Does each sign of the real drives have one event, with its whole text?"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from pathlib import Path

import msgspec

from edge_app.config import CameraConfig, Config
from edge_app.messages import SignMessage
from edge_app.reading.alphabet import plain
from edge_app.runtime.replay import replay
from scripts.measure.tables import print_header, print_row

_COLUMNS = ("signs", "with one event", "with none", "with more", "words", "words in its event", "pieces withdrawn")


class Label(msgspec.Struct):
    frames: tuple[int, int]
    text: str
    kind: str | None = None


def _words(text: str | None) -> set[str]:
    return set(filter(None, map(plain, (text or "").replace("-", " ").split())))


def _likeness(label: Label, event: SignMessage) -> float:
    if not label.frames[0] <= event.frame <= label.frames[1]:
        return 0.0
    if label.kind:
        return float(label.kind == event.kind)
    return len(_words(label.text) & _words(event.text)) / len(_words(label.text) | _words(event.text))


def count(labels: list[Label], events: list[SignMessage]) -> Counter[str]:
    """Each event counts for the sign that it is most like."""
    counts = Counter({"signs": len(labels), "pieces withdrawn": sum(event.part_of is not None for event in events)})
    whole = [event for event in events if event.part_of is None]
    for label in labels:
        own = [e for e in whole if 0 < _likeness(label, e) == max(_likeness(other, e) for other in labels)]
        counts[("with none", "with one event", "with more")[min(len(own), 2)]] += 1
        counts["words"] += len(_words(label.text))
        counts["words in its event"] += max((len(_words(label.text) & _words(e.text)) for e in own), default=0)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    drives, totals = parser.parse_args().data / "drives", Counter[str]()
    labelled = msgspec.toml.decode(
        Path(__file__).with_name("drive_signs.toml").read_bytes(), type=dict[str, list[Label]]
    )
    print_header("Events of the labelled signs", ["drive", *_COLUMNS])
    for name, labels in labelled.items():
        region = json.loads((drives / f"{name}.json").read_text("utf-8"))["region"]
        messages = replay(Config(region=region, camera=CameraConfig(source=str(drives / f"{name}.mp4"))))
        counts = count(labels, [each for each in messages if isinstance(each, SignMessage) and each.event == "left"])
        totals += counts
        print_row(name, *(counts[column] for column in _COLUMNS))
    print_row("all", *(totals[column] for column in _COLUMNS))


if __name__ == "__main__":
    main()
