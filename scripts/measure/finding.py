"""CPU time to find a moment in one hour of recordings and in ten. Both are made of copies of one recorded file."""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import msgspec

from edge_app.explanation.told import told_between, view_of
from edge_app.recording.file import RecordingFile
from edge_app.recording.format import KINDS, StoredPacket, Timestamp, file_name
from edge_app.recording.reading import Logged, logged_in, metadata_of
from edge_app.recording.timeline import PICTURES, SECOND_NS, Timeline
from edge_app.runtime.local_time import LocalClock, parse_when

HOURS = (1, 10)
_CHUNK_NS = 400_000_000
_TRIES = 5


def write_copy(messages: list[Logged], shift_ns: int, file: RecordingFile) -> None:
    chunk_end_ns = 0
    for _, topic, unix_ns, content in messages:
        if topic in PICTURES:
            packet = msgspec.json.decode(content, type=StoredPacket)
            packet.timestamp = Timestamp.at(unix_ns + shift_ns)
            file.add(topic, msgspec.json.encode(packet), unix_ns + shift_ns)
        else:
            file.add(topic, content, unix_ns + shift_ns)
        if unix_ns >= chunk_end_ns:  # as the recorder does
            chunk_end_ns = unix_ns + _CHUNK_NS
            file.end_chunk()
    file.end_file()
    file.commit()


def lay_out(original: Path, root: Path) -> tuple[dict[int, Path], int]:
    """The folders by their hours, which all end with the same files, and a time in the middle of the last file."""
    messages, metadata = list(logged_in(original, KINDS)), metadata_of(original)
    start_ns, length_ns = messages[0].unix_ns, messages[-1].unix_ns - messages[0].unix_ns + SECOND_NS
    folders = {hours: root / f"{hours}h" for hours in HOURS}
    counts = {hours: round(hours * 3600 * SECOND_NS / length_ns) for hours in HOURS}
    for folder in folders.values():
        folder.mkdir()
    total = max(counts.values())
    for number in range(total):
        shift_ns = (number + 1 - total) * length_ns
        path = root / file_name(number + 1, start_ns + shift_ns)
        with closing(RecordingFile(path, metadata)) as file:
            write_copy(messages, shift_ns, file)
        for hours, count in counts.items():
            if number >= total - count:
                (folders[hours] / path.name).hardlink_to(path)
    return folders, start_ns + length_ns // 2


def finding_ms(folder: Path, when: str) -> float:
    """From the time as it is typed to the sign's picture."""
    started_s, timeline = time.process_time(), Timeline(folder)
    at_ns = LocalClock(timeline).find(parse_when(when))
    if not view_of(timeline, next(told_between(timeline, at_ns, at_ns))):
        raise SystemExit(f"{folder} has no picture for the limit at {when}")
    return 1000 * (time.process_time() - started_s)


def command_ms(*arguments: object) -> float:
    before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "edge_app", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s)


def measure(folder: Path, at_ns: int) -> dict[str, float]:
    clock = LocalClock(Timeline(folder))
    start, end = (f"{clock.local(at_ns + seconds * SECOND_NS):%H:%M:%S}" for seconds in (0, 2))
    return {
        "files": len(list(folder.iterdir())),
        "mb": sum(file.stat().st_size for file in folder.iterdir()) / 1e6,
        "finding_ms": finding_ms(folder, start),
        "why_ms": command_ms("why", folder, start, "--pictures", folder.parent),
        "replay_2_s_ms": command_ms("replay", folder, "--from", start, "--to", end),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a whole five-minute file of a recording, with a limit in force")
    with tempfile.TemporaryDirectory() as root:
        folders, at_ns = lay_out(parser.parse_args().file, Path(root))
        # In turns, so that a busy spell of the machine falls on both.
        rounds = [{hours: measure(folder, at_ns) for hours, folder in folders.items()} for _ in range(_TRIES)]
    for hours in HOURS:
        best = {name: round(min(each[hours][name] for each in rounds)) for name in rounds[0][hours]}
        print(json.dumps({"hours": hours, **best}))
