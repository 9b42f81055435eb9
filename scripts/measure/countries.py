"""Signs read right on each country's `check` split, by kind, with contact sheets of the mistakes."""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from edge_app.assets import MODELS
from edge_app.config import Config, DetectionConfig, ModelsConfig
from edge_app.evaluation.labels import SignLabel
from edge_app.evaluation.matching import scored
from edge_app.evaluation.running import evaluate
from edge_app.evaluation.sets import load_set
from edge_app.evaluation.tally import Mistake
from edge_app.geometry import centre
from edge_app.messages import Sign
from scripts.measure.tables import print_header, print_row

REGIONS = {
    "gtsdb": "DE", "gtsrb": "DE", "eu_limits": "DE", "us_limits": "US", "australia": "AU", "indonesia": "ID",
    "italy": "IT", "china": "CN",
}  # fmt: skip
KINDS = (
    "speed_limit",
    "stop",
    "yield",
    "no_entry",
    "height_limit",
    "weight_limit",
    "speed_limit_end",
    "speed_limit_ahead",
)
TILE_PX, COLUMNS = 150, 12


def _named(sign: object) -> str:
    if not isinstance(sign, Sign | SignLabel):
        return "-"
    return f"{sign.kind.replace('speed_', '')[:12]} {sign.value or ''} {','.join(c[:6] for c in sign.conditions or ())}"


def tile(mistake: Mistake) -> np.ndarray:
    """What the label says in green, and what was published in red."""
    box = (mistake.label or mistake.find).box
    (x, y), step = centre(box), 3 * max(box[2:]) / TILE_PX
    matrix = np.array([[step, 0, x - step * TILE_PX / 2], [0, step, y - step * TILE_PX * 0.45]])
    crop = cv2.warpAffine(
        cv2.imread(mistake.source), matrix, (TILE_PX, TILE_PX), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    )
    path, crop[:26], crop[-13:] = Path(mistake.source), 0, 0
    lines = ((_named(mistake.label), 10, (90, 255, 90)), (_named(mistake.find), 22, (120, 120, 255)))
    for text, row, colour in (*lines, (f"{path.parent.name[:5]} {path.stem} {box[2]:.0f}px", TILE_PX - 3, (255,) * 3)):
        cv2.putText(crop, text, (2, row), cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour)
    return crop


def write_sheet(path: Path, mistakes: list[Mistake]) -> None:
    tiles = [tile(mistake) for mistake in mistakes]
    tiles += [np.zeros((TILE_PX, TILE_PX, 3), np.uint8)] * (COLUMNS - len(tiles) % COLUMNS)
    cv2.imwrite(str(path), np.vstack([np.hstack(tiles[i : i + COLUMNS]) for i in range(0, len(tiles), COLUMNS)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("--sets", nargs="+", choices=REGIONS, default=list(REGIONS))
    parser.add_argument("--split", default="check")
    parser.add_argument("--models", default=str(MODELS))
    parser.add_argument("--no-validator", action="store_true")
    parser.add_argument("--sheets", type=Path, help="a folder for the contact sheets")
    arguments = parser.parse_args()
    print_header("Signs right", ["set", *KINDS, "wrong limits", "false signs"])
    total, right, faults, mistakes = Counter(), Counter(), Counter(), []
    for name in arguments.sets:
        labelled = load_set(arguments.data / name / f"{arguments.split}.jsonl")
        detection = DetectionConfig(validator=not arguments.no_validator)
        tally = evaluate(
            labelled, Config(REGIONS[name], models=ModelsConfig(arguments.models), detection=detection)
        ).tally
        posted = Counter(sign.kind for still in labelled.stills for sign in scored(still.signs))
        read = posted - Counter(mistake.label.kind for mistake in tally.mistakes if mistake.kind == "missed sign")
        found = {key: tally.counts[key] for key in ("wrong_limits", "false_signs")}
        print_row(name, *(f"{read[kind]} of {posted[kind]}" if posted[kind] else "" for kind in KINDS), *found.values())
        total, right, mistakes = total + posted, right + read, mistakes + tally.mistakes
        faults.update(found)
    print_row("all", *(f"{right[kind] / total[kind]:.3f}" if total[kind] else "" for kind in KINDS), *faults.values())
    if arguments.sheets:
        arguments.sheets.mkdir(parents=True, exist_ok=True)
        write_sheet(arguments.sheets / "missed.png", [m for m in mistakes if m.kind == "missed sign"])
        write_sheet(arguments.sheets / "false.png", [m for m in mistakes if m.kind in ("wrong limit", "false sign")])


if __name__ == "__main__":
    main()
