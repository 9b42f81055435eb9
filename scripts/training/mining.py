"""Things in real pictures that might pass for one of our signs, and are not."""

from __future__ import annotations

from collections.abc import Iterator

from edge_app.geometry import Box, covered, grow, shared_area
from edge_app.inference import Model, load_on_cpu
from edge_app.picture import Picture
from edge_app.vision.maps import decode_signs
from scripts.training.datasets import Photo
from scripts.training.job import Job

_FEW_UNLABELLED_SIGNS = ("gtsdb", "backgrounds", "australia", "indonesia", "icdar2003", "icdar2015", "svt")
_SIGN_WORDS = {"STOP", "YIELD", "GIVE", "ENTRY", "ENTER", "SPEED", "LIMIT"}
_THRESHOLD_DROP, _FIRM_BELIEF = 0.3, 0.7


def _roi_finds(roi: Model, photo: Photo, most_belief: float) -> Iterator[Box]:
    """What the ROI net takes for a sign, its threshold lowered."""
    picture = Picture.from_bgr(photo.bgr)
    for zoom in (0.3, 0.7, 1.0) if photo.bgr.shape[1] > 500 else (0.5, 1.0, 2.0):
        width, height = (max(round(side * zoom / 32), 1) * 32 for side in picture.size)
        patch = picture.patch((0, 0, width / zoom, height / zoom), (width, height))
        maps = roi(patch.luma[None, None], patch.chroma[None])[1][0]
        maps[0] += _THRESHOLD_DROP
        for *box, belief in decode_signs(maps).tolist():
            if belief <= most_belief:
                yield tuple(value / zoom for value in box)


def false_finds(job: Job) -> Iterator[tuple[Photo, Box]]:
    """Where a set leaves signs unlabelled, a firm find is more often one of those, and is left out."""
    roi = load_on_cpu(job.model("roi")) if job.model("roi").exists() else None
    for name in job.corpus.names((*_FEW_UNLABELLED_SIGNS, "us_limits")):
        is_trusted = name in _FEW_UNLABELLED_SIGNS
        for photo in job.corpus.photos_of(name):
            worded = [word for word in photo.words if (word.get("text") or "").upper() in _SIGN_WORDS]
            signs = [grow(item["box"], 4, item["box"][3]) for item in photo.signs + worded]
            boxes = list(photo.red_things) if is_trusted else []
            boxes += _roi_finds(roi, photo, 1.0 if is_trusted else _FIRM_BELIEF) if roi else ()
            for box in boxes:
                if covered(box, (0, 0, *photo.bgr.shape[1::-1])) > 0.8 and not any(shared_area(box, s) for s in signs):
                    yield photo, box
