"""How true bearings, distances and places are, whether passes merge to the true count, and what it all costs."""

from __future__ import annotations

import argparse
import cmath
import json
import math
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np
from msgspec.structs import replace

from edge_app.earth import displaced, metres_between
from edge_app.fleet.inventory import Entry, InventoryBuilder, Listing
from edge_app.fleet.merging import Merger
from edge_app.fleet.saved_output import read_output
from edge_app.geometry import around, centre
from edge_app.locating.lens import Lens
from edge_app.locating.survey import Survey
from edge_app.messages import FrameMessage, Position, TrackedWord
from scripts.measure.tables import print_header, print_row
from scripts.rendering import drive, limits, orders, projected, surveyed
from scripts.rendering.projected import Post, Ride
from scripts.rendering.surveyed import SIZE

PASSES = 10
NEAR_ENOUGH_M, ANOTHER_SIGN_M = 3.0, 12.0
RECEIVERS = {
    "2 m in each fix, with speeds": {"scatter_m": 2.0},
    "2 m in each fix, no speeds": {"scatter_m": 2.0, "speeds": False},
    "2 m for the whole pass": {"scatter_m": 0.2, "bias_m": 2.0},
}
PLACE_COLUMNS = (
    "receiver",
    "signs passed",
    "placed",
    "within 3 m",
    "90% within",
    "90% of facings within",
    "side right",
)
MERGE_COLUMNS = ("true signs", "entries", "signs with just one", "90% of those within")


def spread(errors: Sequence[float], unit: str, share: int = 90) -> str:
    return f"{np.percentile(errors, share):.2f}{unit}" if errors else "-"


def nearest(entry: Entry, posts: Sequence[Post]) -> tuple[Post, float] | None:
    """The post that an entry stands for, and how far off it is."""
    if entry.facing_deg is None:
        return None
    place = Position(entry.latitude, entry.longitude)
    gaps = [
        (post, metres_between(place, post.position))
        for post in posts
        if (post.kind, post.value) == (entry.kind, entry.value)
        if abs(math.remainder(post.facing_deg - entry.facing_deg, 360)) < 90
    ]
    return min((gap for gap in gaps if gap[1] < ANOTHER_SIGN_M), key=lambda gap: gap[1], default=None)


class Score:
    def __init__(self) -> None:
        self.counts, self.errors = Counter(), defaultdict(list)

    def add_pass(self, entries: Sequence[Entry], sides: dict[Post, str]) -> None:
        self.counts["passed"] += len(sides)
        found = {match[0]: (entry, match[1]) for entry in entries if (match := nearest(entry, list(sides)))}
        for post, (entry, gap_m) in found.items():
            self.errors["place"].append(gap_m)
            self.errors["facing"].append(abs(math.remainder(post.facing_deg - entry.facing_deg, 360)))
            self.counts["side"] += entry.side == sides[post]

    def add_map(self, entries: Sequence[Entry], posts: Sequence[Post]) -> None:
        matches = list(filter(None, (nearest(entry, posts) for entry in entries)))
        uses = Counter(post for post, _ in matches)
        self.counts.update(signs=len(posts), entries=len(entries))
        self.errors["merged"] += [gap_m for post, gap_m in matches if uses[post] == 1]

    def row(self) -> list[object]:
        counts, places, merged = self.counts, self.errors["place"], self.errors["merged"]
        near = sum(gap_m < NEAR_ENOUGH_M for gap_m in places)
        return [
            counts["passed"], len(places), f"{near / counts['passed']:.1%}", spread(places, " m"),
            spread(self.errors["facing"], "°"), counts["side"], counts["signs"], counts["entries"], len(merged),
            spread(merged, " m"),
        ]  # fmt: skip


def two_way_road(rng: Random, ride: Ride, times_s: Sequence[float]) -> dict[str, dict[Post, str]]:
    """The posts for each way, and their sides. Each has one that says the same on its back."""
    there, back = {}, {}
    for time_s, value in zip(times_s, rng.sample([None, 30, 50, 60, 70, 80, 100, 120], len(times_s)), strict=True):
        side = rng.choice(("right", "left"))
        left_m = rng.uniform(6, 7.5) if side == "left" else -rng.uniform(2.5, 4)
        kind = "speed_limit" if value else "stop"
        post = ride.post(time_s, left_m, kind=kind, value=value, height_m=rng.uniform(0.6, 1.2))
        there[post] = side
        back[post._replace(facing=post.facing + math.pi)] = "left" if side == "right" else "right"
    return {"there": there, "back": back}


def exact(seeds: range) -> None:
    print_header("Exact boxes on winding roads", (*PLACE_COLUMNS, *MERGE_COLUMNS))
    for name, receiver in RECEIVERS.items():
        score = Score()
        for rng in map(Random, seeds):
            ride, merger = Ride.winding(rng, 60), Merger()
            ways = two_way_road(rng, ride, range(6, 55, 7))
            for number in range(PASSES):
                for (way, sides), each in zip(ways.items(), (ride, ride.backwards()), strict=True):
                    builder = InventoryBuilder(f"{way}-{number}", Listing(twins=True))
                    told = projected.messages(each, list(sides), each.fixes(rng, **receiver))
                    entries = [entry for message in told for entry in builder.see(message)]
                    score.add_pass(entries, sides)
                    for entry in entries:
                        merger.add(entry)
            score.add_map(list(merger.finish()), [*ways["there"], *ways["back"]])
        print_row(name, *score.row())


def replayed(folder: Path, *options: str) -> tuple[list[dict], list[Entry]]:
    command = ["replay", folder / "drives", "--config", folder / "config.toml", "--inventory", folder / "signs.geojson"]
    command += ["--work-dir", folder / "work", "--resume", "--threads", "1", "--json", *options]
    result = subprocess.run([sys.executable, "-m", "edge_app", *command], stdout=subprocess.PIPE, check=True)
    entries = read_output(str(folder / "signs.geojson")).signs.values()
    return list(map(json.loads, result.stdout.splitlines())), [entry for drive in entries for entry in drive]


def sight_errors(frame: dict, ride: Ride, posts: Sequence[Post]) -> Iterator[tuple[str, float]]:
    """Of each sign and word against the nearest post in the picture, if it lies on one."""
    ahead = [ride.seen(0, post) - ride.speeds[0] * frame["time_s"] for post in posts]
    focal_px = drive.FOCAL_WIDTHS * SIZE[0]
    for what in ("signs", "words"):
        for item in frame[what]:
            (x, y), offsets = centre(item["box"]), {}
            for post, seen in zip(posts, ahead, strict=True):
                if seen.real > 2:
                    scale, up_m = focal_px / seen.real, 2 + post.height_m / 2 - projected.CAMERA_HEIGHT_M
                    offset_px = math.hypot(x - SIZE[0] / 2 + seen.imag * scale, y - SIZE[1] / 2 + up_m * scale)
                    offsets[seen] = offset_px / (scale * post.height_m)
            if offsets and offsets[seen := min(offsets, key=offsets.get)] < 1:
                yield f"{what} bearing", abs(item["bearing_deg"] - math.degrees(cmath.phase(seen)))
                if item["distance_m"]:
                    yield f"{what} distance", 100 * abs(item["distance_m"] / abs(seen) - 1)
                    yield f"{what} errors", abs(item["distance_m"] - abs(seen)) / item["distance_error_m"]


def rendered(seeds: range) -> None:
    """Each road has a receiver of its own, in turn."""
    scores, sights = defaultdict(Score), defaultdict(list)
    for seed in seeds:
        rng, name = Random(seed), list(RECEIVERS)[seed % len(RECEIVERS)]
        ride = Ride.straight(rng.uniform(11, 22), 10.1, rng.uniform(0, math.tau))
        ways, rides = two_way_road(rng, ride, (3.2, 5, 6.8)), {"there": ride, "back": ride.backwards()}
        posts = [*ways["there"], *ways["back"]]
        sprites = {post: limits.round_limit(rng, post.value) if post.value else orders.stop(rng) for post in posts}
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            (folder / "config.toml").write_text(f'region = "DE"\n[camera]\nfov_deg = {surveyed.FOV_DEG}\n')
            (folder / "drives").mkdir()
            for number in range(PASSES):
                for way, each in rides.items():
                    video = folder / f"drives/{way}-{number}.mp4"
                    surveyed.film(video, rng, each, sprites)
                    surveyed.write_track(video.with_suffix(".gpx"), each.fixes(rng, **RECEIVERS[name]), number)
            frames, entries = replayed(folder)
            scores[name].add_map(replayed(folder, "--merge")[1], posts)
            for video in (folder / "drives").glob("*.mp4"):
                own = [entry for entry in entries if entry.drive == str(video)]
                scores[name].add_pass(own, ways[video.stem.split("-")[0]])
        for frame in frames:
            way = Path(frame["video"]).stem.split("-")[0]
            for what, error in sight_errors(frame, rides[way], list(ways[way])):
                sights[what].append(error)
    print_header("Rendered drives through `replay`", (*PLACE_COLUMNS, *MERGE_COLUMNS))
    for name, score in scores.items():
        print_row(name, *score.row())
    columns = ("boxes", "bearing within 1°", "99% within", "with a distance", "median", "90% within", "within 2 errors")
    print_header("In each frame", ("", *columns))
    for what in ("signs", "words"):
        bearings, distances, errors = (sights[f"{what} {part}"] for part in ("bearing", "distance", "errors"))
        print_row(
            what, len(bearings), f"{np.mean(np.array(bearings) < 1):.1%}", spread(bearings, "°", 99), len(distances),
            spread(distances, "%", 50), spread(distances, "%"), f"{np.mean(np.array(errors) < 2):.1%}",
        )  # fmt: skip


def sightings(count: int) -> Iterator[Entry]:
    """Ten passes over a city with a sign each 40 m, on streets 100 m apart."""
    rng, signs = Random(0), count // PASSES
    along = math.isqrt(signs)
    plain = Entry(
        drive="", id=0, kind="speed_limit", unit="km/h", confidence=0.9, confirmed_frame=0, last_frame=0,
        first_seen_s=0, last_seen_s=0, box=(0, 0, 50, 50), error_m=2.2, side="right", facing_deg=270,
    )  # fmt: skip
    for number in range(PASSES):
        for sign in range(signs):
            street, step = divmod(sign, along)
            place = displaced(projected.ORIGIN, complex(40 * step + rng.gauss(0, 2), 100 * street + rng.gauss(0, 2)))
            yield replace(
                plain, drive=f"{number}-{street}", value=30 + 20 * (sign % 2), latitude=place.latitude,
                longitude=place.longitude, confirmed_frame=90 * step, last_frame=90 * step + 100,
            )  # fmt: skip


def merging_speed() -> None:
    print_header("Merging", ("sightings", "true signs", "entries", "CPU s"))
    for count in (10_000, 100_000, 1_000_000):
        started_s = time.process_time()
        sum(1 for _ in sightings(count))
        making_s, started_s, merger = time.process_time() - started_s, time.process_time(), Merger()
        for entry in sightings(count):
            merger.add(entry)
        entries = sum(1 for _ in merger.finish())
        print_row(count, count // PASSES, entries, f"{time.process_time() - started_s - making_s:.1f}")


def frame_cost() -> None:
    """Twenty words, each approached from 60 m to 15 m at 50 km/h and 30 frames a second."""
    print_header("Locating 20 words", ("", "CPU ms a frame"))
    frames = []
    for number in range(3000):
        lap, step = divmod(number, 100)
        scale = 800 / (60 - 0.45 * step)
        words = [
            TrackedWord(track=20 * lap + n, box=around(640 + n * scale / 2, 300, scale, scale / 3), text="A", score=1)
            for n in range(20)
        ]
        frames.append(
            FrameMessage(
                frame=number, capture_ns=number * 10**9 // 30, status="tracked", examined=0, blind=False, words=words,
                signs=[],
            )
        )  # fmt: skip
    for name, speed_mps in (("without a speed", None), ("with one", 13.5)):
        survey = Survey(Lens.with_field_of_view(75))
        survey.size, started_s = projected.SIZE, time.process_time()
        for frame in frames:
            if frame.frame % 3 == 0:
                survey.hear(frame.capture_ns, speed_mps, None, None, None)
            survey.locate(frame)
        print_row(name, f"{1000 * (time.process_time() - started_s) / len(frames):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("exact", "rendered", "merging", "cost"))
    parser.add_argument("--seed", type=int, default=3000)
    parser.add_argument("--roads", type=int, default=6)
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.roads)
    parts = {
        "exact": lambda: exact(seeds),
        "rendered": lambda: rendered(seeds),
        "merging": merging_speed,
        "cost": frame_cost,
    }
    parts[arguments.part]()


if __name__ == "__main__":
    main()
