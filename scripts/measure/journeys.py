"""Over what share of rendered journeys is the limit right, for a car and a truck, with a track and without?

Only the approach to each sign is filmed. The empty stretch after it counts for the limit given where the film is cut.
"""

from __future__ import annotations

import argparse
import itertools
import math
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import cv2
import gpxpy.gpx
import numpy as np
import tzfpy

from edge_app.camera.files import play
from edge_app.config import CameraConfig, Config, VehicleConfig
from edge_app.earth import metres_between
from edge_app.messages import LimitMessage, Position
from edge_app.runtime.replay import replay
from edge_app.vision.faces import Mark
from scripts.measure import passes
from scripts.measure.hazards import Hazard
from scripts.measure.routes import NONE, ROUTES, Route, Step
from scripts.measure.tables import print_header, print_row
from scripts.rendering import drive, limits, other_signs, places, plates, posts
from scripts.rendering.sprite import Sprite

FPS = 15
KM_H = {"town": 45, "zone": 28, "country road": 70, "motorway": 90, "road works": 60}
TURN_KM_H = 15
AFTERWARDS_S, BORDER_S = 1.0, 4.0
GRACE_S = 2.0
"""So near to a change, the limits on both sides of it are right. The EU's ISA rule allows as long after a sign."""
TOWN_PAPER = {"DE": "yellow", "NL": "blue"}
PLACES = {
    "town exit": places.town_exit,
    "home zone": places.home_zone,
    "home zone end": places.home_zone_end,
    "motorway": places.motorway,
    "motorway end": places.motorway_end,
    "end": limits.end_disc,
    "zone end": lambda rng: posts.on_a_board(rng, limits.end_disc(rng), below="ZONE"),
}
OUTCOMES = ("right", "unknown", "left open", "wrong")


def _first(draw: Callable[[], Sprite], fits: Callable[[Sprite], bool]) -> Sprite:
    return next(filter(fits, iter(draw, None)))


def _paper(sprite: Sprite) -> str:
    blue, _, red, _ = sprite.pixels[16, 20].tolist()
    return "yellow" if red > blue + 60 else "blue" if blue > red + 60 else "white" if red > 150 else "black"


def sign_for(rng: Random, name: str, country: str) -> Sprite:
    if name in PLACES:
        return PLACES[name](rng)
    if name == "town":
        return _first(lambda: places.town_entry(rng), lambda sign: _paper(sign) == TOWN_PAPER.get(country, "white"))
    face, _, wording = name.partition(" / ")
    form, _, value = face.rpartition(" ")
    disc = _first(lambda: limits.round_limit(rng, int(value)), lambda sign: "MPH" not in dict(sign.words))
    if form == "zone":
        return posts.on_a_board(rng, disc, below="ZONE")
    if form == "works":
        return posts.stacked(rng, [posts.unlabelled(other_signs.road_work(rng))], disc, [])
    if wording == "lorry":
        return posts.stacked(rng, [], disc, [plates.pictogram_plate(rng, Mark.LORRY)])
    return posts.stacked(rng, [], disc, [plates.worded_plate(rng, wording)]) if wording else disc


class Film:
    """A route's video and track. `changes` has the frame at which each step takes effect, and `cuts` its last."""

    def __init__(self, route: Route, rng: Random, backdrop: np.ndarray, video: Path) -> None:
        self.route, self.video = route, video
        self.changes, self.cuts, self.metres = list[int](), list[int](), [0.0]
        drive.write_video(video, self._pictures(rng, backdrop), 18, fps=FPS)
        self.border = self.changes[[step.passes for step in route.steps].index("border")]
        video.with_suffix(".gpx").write_text(self._gpx())

    def _pictures(self, rng: Random, backdrop: np.ndarray) -> Iterator[np.ndarray]:
        countries, km_h = list(self.route.countries), KM_H[self.route.steps[0].road]
        for step in self.route.steps:
            km_h = TURN_KM_H if step.passes == "turn" else (km_h + KM_H[step.road]) / 2
            start, pictures, empty_s = len(self.metres) - 1, [], AFTERWARDS_S
            if step.passes == "border":
                countries.pop(0)
                empty_s, change = BORDER_S, round(BORDER_S * FPS / 4)
            else:
                is_turn = step.passes == "turn"
                hazard = Hazard(trouble="turn") if is_turn else Hazard(sign_for(rng, step.passes, countries[0]))
                each = passes.Pass(step.passes, hazard, km_h)
                pictures = list(passes.film(rng, [each], backdrop, FPS))
                change = each.passed_frame // 2 if is_turn else each.passed_frame
            pictures += [shot.bgr for shot in drive.shots(rng, backdrop, [], km_h / 3.6, empty_s, fps=FPS)]
            self.metres += [self.metres[-1] + km_h / 3.6 * (index + 1) / FPS for index in range(len(pictures))]
            self.changes.append(start + change)
            self.cuts.append(start + len(pictures) - 1)
            km_h = KM_H[step.road]
            yield from pictures

    def _gpx(self) -> str:
        latitude, (here, there) = self.route.latitude, self.route.longitudes
        degrees_per_m = math.copysign(1, there - here) / metres_between(Position(latitude, 0), Position(latitude, 1))
        home = tzfpy.get_tz(here, latitude)
        border = next(x for x in np.linspace(here, there, 20_000).tolist() if tzfpy.get_tz(x, latitude) != home)
        start, segment = datetime.fromisoformat(self.route.start), gpxpy.gpx.GPXTrackSegment()
        for second, metres in enumerate(self.metres[::FPS]):
            longitude = border + (metres - self.metres[self.border]) * degrees_per_m
            segment.points.append(gpxpy.gpx.GPXTrackPoint(latitude, longitude, time=start + timedelta(seconds=second)))
        document = gpxpy.gpx.GPX()
        document.tracks.append(gpxpy.gpx.GPXTrack())
        document.tracks[0].segments.append(segment)
        return document.to_xml()


def with_track(film: Film, vehicle: VehicleConfig) -> Iterator[LimitMessage]:
    return passes.limits_by_frame(replay(Config(camera=CameraConfig(str(film.video)), vehicle=vehicle)))


def camera_alone(film: Film, vehicle: VehicleConfig) -> Iterator[LimitMessage]:
    """A camera cannot see a border, so the service is restarted there with the other region."""
    pictures = play(film.video, FPS, 0, 1)
    for country, count in zip(film.route.countries, (film.border, None), strict=True):
        yield from passes.limits_by_frame(
            replay(Config(country, vehicle=vehicle), pictures=itertools.islice(pictures, count))
        )


def judge(limit: LimitMessage, truths: set[float]) -> str:
    """`left open`: the general limit, with the true one listed as undecided."""
    value = NONE if limit.unlimited else limit.value
    if value is None or value in truths:
        return "unknown" if value is None else "right"
    return "left open" if any(c.value in truths and c.applies is None for c in limit.conditional) else "wrong"


def stretches(film: Film, given: list[LimitMessage], vehicle: str) -> Iterator[tuple[Step, str, float, int]]:
    """For each frame from the first sign on: its step, the outcome, the metres that it stands for, and its number."""
    steps = film.route.steps
    for frame in range(film.changes[0], len(given)):
        near = (frame - GRACE_S * FPS, frame, frame + GRACE_S * FPS)
        before, index, after = (max(np.searchsorted(film.changes, each, "right") - 1, 0) for each in near)
        truths = {getattr(step, vehicle) for step in steps[before : after + 1]}
        yield steps[index], judge(given[frame], truths), film.metres[frame + 1] - film.metres[frame], frame
    for step, cut in zip(steps, film.cuts, strict=True):
        yield step, judge(given[cut], {getattr(step, vehicle)}), 1000 * step.km, cut


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the videos and tracks")
    parser.add_argument("--only", help="one run, such as 'car, with a track'")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    scenery, metres = passes.backdrops(arguments.data), defaultdict(lambda: defaultdict(Counter))
    ways = {"with a track": with_track, "camera alone": camera_alone}
    with tempfile.TemporaryDirectory() as folder:
        for route in ROUTES:
            name = f"{'-'.join(route.countries)}-{arguments.seed}"
            rng = Random(name)
            film = Film(route, rng, rng.choice(scenery), (arguments.keep or Path(folder)) / f"{name}.mp4")
            for (way, follow), vehicle in itertools.product(ways.items(), ("car", "truck")):
                if arguments.only not in (None, run := f"{vehicle}, {way}"):
                    continue
                given = list(follow(film, VehicleConfig(vehicle)))
                for step, outcome, length_m, frame in stretches(film, given, vehicle):
                    metres[run][step.road][outcome] += length_m
                    if outcome != "right" and length_m == 1000 * step.km:
                        said = given[frame].value or given[frame].reason
                        print(f"{name}, {run}: {outcome} ({said}) after {step.passes!r}, frame {frame}", flush=True)
    for run, roads in metres.items():
        print_header(f"Share of the distance: {run}", ["road", "km", *OUTCOMES])
        for road, counts in [*roads.items(), ("all", sum(roads.values(), Counter()))]:
            print_row(road, f"{counts.total() / 1000:.1f}", *(f"{counts[o] / counts.total():.2%}" for o in OUTCOMES))


if __name__ == "__main__":
    main()
