"""`export`."""

from __future__ import annotations

from pathlib import Path

from msgspec.structs import replace

from edge_app.camera.files import check_readable
from edge_app.camera_address import is_live, shown
from edge_app.cli import text
from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.evaluation.export import Split, export
from edge_app.hardware.profiles import Timing
from edge_app.runtime.excerpt import Span


def run(drive: str, config: Config, timing: Timing, span: Span, folder: Path, split: Split, every_s: float) -> None:
    if is_live(drive):
        raise SignTrackError(f"{shown(drive)}: a live camera cannot be exported; record it with run --record")
    check_readable(Path(drive))
    config = replace(config, camera=replace(config.camera, source=drive, loop=False))
    stills, still_labels, case, case_label = export(config, timing, span, folder, split, every_s)
    signs, at_the_end = sum(len(still.signs or ()) for still in stills), case.after[0]
    ending = text.describe_speed(*at_the_end) if at_the_end else "no known limit"
    text.say(text.shown(f"{still_labels}: added frames {len(stills)}, signs {signs}"))
    text.say(text.shown(f"{case_label}: a clip that ends with {ending}"))
    text.note('The labels are what the models said. Correct them, and then remove "draft".')
