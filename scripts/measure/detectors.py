"""The classical detectors side by side: accuracy on a labelled set, and CPU on its pictures at the thesis's size."""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
from msgspec.structs import replace

from edge_app.camera.stills import load_still
from edge_app.config import Config, DetectionConfig
from edge_app.errors import SignTrackError
from edge_app.evaluation.running import measure
from edge_app.evaluation.sets import load_set
from edge_app.memory.ring import FrameRing
from edge_app.memory.state import SharedState
from edge_app.picture import Picture
from edge_app.stages import table
from edge_app.stages.stage import Context
from edge_app.stages.swt import SwtStage
from edge_app.stages.validator import ValidatorStage
from edge_app.vision.findings import Findings
from scripts.measure.tables import cells, print_header, print_row

VARIANTS = {
    "thresholding, stripes": DetectionConfig("threshold", threshold_windows="stripes"),
    "thresholding, sliding": DetectionConfig("threshold", threshold_windows="sliding"),
    "stroke filter": DetectionConfig("stroke"),
    "SWT": DetectionConfig("swt"),
    "SWT, confirmed": DetectionConfig("swt", confirm_by_threshold=True),
}
ALL_THREE = ("thresholding, sliding", "stroke filter", "SWT")
THESIS_SIZE = (902, 600)


def detection_ms(config: Config, pictures: Sequence[Picture]) -> list[float]:
    """CPU for each picture from pixels to validated words, which is what the thesis times: it reads nothing."""
    context = Context(config, FrameRing(), SharedState(table.NAMES), is_still=True)
    search, validator, times = SwtStage("swt", context), ValidatorStage("validator", context), []
    for picture in (pictures[0], *pictures):  # kernels load on first use
        started = time.process_time()
        validator.refine(picture, search.refine(picture, Findings(), ()), ())
        times.append(1000 * (time.process_time() - started))
    return times[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a set with every word labelled")
    labelled = load_set(parser.parse_args().set)
    if not labelled.stills:
        raise SignTrackError(f"{labelled.path}: it holds no pictures")
    cv2.setNumThreads(0)
    stills = (load_still(Path(label.image)) for label in labelled.stills)
    pictures = [Picture.from_bgr(cv2.resize(still.to_bgr(), THESIS_SIZE)) for still in stills]
    print_header(labelled.path.name, ["detector", "validator", "precision", "recall", "f", "CPU ms at 902x600"])
    times = {}
    for name, detection in VARIANTS.items():
        for validator in (False, True):
            config = Config(detection=replace(detection, validator=validator))
            accuracy = cells(measure(labelled, config), ("box_precision", "box_recall", "box_f"))
            times[name] = detection_ms(config, pictures)
            print_row(name, "on" if validator else "off", *accuracy, f"{statistics.fmean(times[name]):.1f}")
    together = [sum(each) for each in zip(*(times[name] for name in ALL_THREE), strict=True)]
    print(
        f"\nAll three, each validated: {statistics.fmean(together):.0f} ms of CPU, and {max(together):.0f} ms at most"
    )


if __name__ == "__main__":
    try:
        main()
    except SignTrackError as error:
        raise SystemExit(error) from error
