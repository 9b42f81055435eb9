"""Films a straight ride past posts whose places are known, and saves it as a dashcam would: a video and its track."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from pathlib import Path
from random import Random

from gpxpy.gpx import GPX, GPXTrack, GPXTrackPoint, GPXTrackSegment

from edge_app.picture import Size
from edge_app.vehicle.fixes import Fix
from scripts.rendering import drive
from scripts.rendering.projected import Post, Ride
from scripts.rendering.sprite import Sprite

SIZE, FPS = (960, 540), 15
FOV_DEG = 2 * math.degrees(math.atan(0.5 / drive.FOCAL_WIDTHS))
_QUALITY = 24


def faces(post: Post, ride: Ride) -> bool:
    return math.cos(post.facing - ride.headings[0]) < 0


def write_track(path: Path, fixes: Sequence[Fix], days_later: int = 0) -> None:
    """GPX 1.0 if the fixes have speeds, since 1.1 has no place for them."""
    points = [
        GPXTrackPoint(
            fix.position.latitude,
            fix.position.longitude,
            time=datetime.fromtimestamp(fix.time_s + days_later * 86400, timezone.utc),
            speed=fix.speed_mps,
        )
        for fix in fixes
    ]
    gpx = GPX()
    gpx.tracks.append(GPXTrack())
    gpx.tracks[0].segments.append(GPXTrackSegment(points))
    path.write_text(gpx.to_xml("1.1" if fixes[0].speed_mps is None else "1.0"), "utf-8")


def film(path: Path, rng: Random, ride: Ride, sprites: Mapping[Post, Sprite], size: Size = SIZE) -> None:
    """Signs that face the other way are left out."""
    props = [drive.tree(rng, rng.choice((-1, 1)) * rng.uniform(14, 25), 45 * number) for number in range(1, 6)]
    for post, sprite in sprites.items():
        if faces(post, ride):
            seen, width_m = ride.seen(0, post), post.height_m * sprite.width / sprite.height
            props += drive.on_a_post(rng, [sprite], width_m, -seen.imag, seen.real)
    shots = drive.shots(rng, drive.open_road(size), props, ride.speeds[0], ride.seconds, fps=FPS)
    drive.write_video(path, (shot.bgr for shot in shots), _QUALITY, fps=FPS)
