"""The default chain against itself with one stage left out: accuracy and CPU on the check sets and the drives."""

from __future__ import annotations

import argparse
from pathlib import Path

import cv2
from msgspec.structs import replace

from edge_app.config import Config, DetectionConfig, ModelsConfig, TrackingConfig
from edge_app.errors import SignTrackError
from edge_app.evaluation.running import measure
from edge_app.evaluation.sets import LabelledSet, load_set
from scripts.measure.tables import DRIVE_COLUMNS, cells, print_header, print_row

CHAINS = {
    "default": Config(),
    "default, with float nets": Config(models=ModelsConfig(int8=False)),
    "without ROI": Config(detection=DetectionConfig(detector="swt")),
    "without SWT": Config(detection=DetectionConfig(swt=False)),
    "without the validator": Config(detection=DetectionConfig(validator=False)),
    "without particles": Config(tracking=TrackingConfig(method="centroid")),
    "without votes": Config(tracking=TrackingConfig(votes=False)),
}
SETS = ("icdar2003", "icdar2015", "svt", "us_limits", "eu_limits", "gtsdb", "drives")
STILL_COLUMNS = {
    "f": "box_f",
    "r": "box_recall",
    "words read": "words_read/words",
    "readings right": "read_precision",
    "signs right": "signs_right/signs",
    "wrong limits": "wrong_limits",
    "CPU ms a picture": "cpu_ms",
}


def compare_on_stills(sets: dict[str, LabelledSet], chains: dict[str, Config]) -> None:
    print_header("Stills, which are not tracked", ["set", "chain", *STILL_COLUMNS])
    for name, labelled in sets.items():
        for chain, config in chains.items():
            if config.tracking == TrackingConfig():
                figures = measure(labelled, replace(config, region="US" if name == "us_limits" else "DE"))
                print_row(f"`{name}`", chain, *cells(figures, STILL_COLUMNS.values()))


def compare_on_drives(drives: LabelledSet, chains: dict[str, Config]) -> None:
    print_header("Drives", ["chain", *DRIVE_COLUMNS])
    for chain, config in chains.items():
        print_row(chain, *cells(measure(drives, config), DRIVE_COLUMNS.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("--sets", nargs="+", default=SETS, help="sets in that folder")
    parser.add_argument("--chains", nargs="+", choices=CHAINS, default=CHAINS)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    sets = {name: load_set(arguments.data / name) for name in arguments.sets}
    chains = {name: CHAINS[name] for name in arguments.chains}
    if stills := {name: labelled for name, labelled in sets.items() if labelled.stills}:
        compare_on_stills(stills, chains)
    if clips := [clip for labelled in sets.values() for clip in labelled.clips]:
        compare_on_drives(LabelledSet(arguments.data, clips=clips), chains)


if __name__ == "__main__":
    try:
        main()
    except SignTrackError as error:
        raise SystemExit(error) from error
