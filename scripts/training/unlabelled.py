"""Finds the text that the road sets leave unlabelled, so that it is not taught as background."""

from __future__ import annotations

import json

from edge_app.geometry import grow, shared_area
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.reading.reader import ShippedReader
from edge_app.vision.findings import WordRegion
from edge_app.vision.maps import decode_words
from edge_app.vision.segmentation import whole_picture_words
from scripts.training.datasets import ROAD_SETS, Label
from scripts.training.job import Job


def _candidates(roi: Model, picture: Picture) -> list[WordRegion]:
    zoom = 1.0 if picture.size[0] > 700 else 1.7
    size = round(picture.size[0] * zoom / 32) * 32, round(picture.size[1] * zoom / 32) * 32
    patch = picture.patch((0, 0, size[0] / zoom, size[1] / zoom), size)
    maps = roi(patch.luma[None, None], patch.chroma[None])[0][0]
    maps[0] += 1.2  # the net has been taught to overlook this very text
    found = [
        WordRegion(tuple(v / zoom for v in box), belief, slope) for *box, slope, belief in decode_words(maps).tolist()
    ]
    return found + [WordRegion(word.box, 0.0) for word in whole_picture_words(picture) if word.strokes.letters >= 4]


def unlabelled_text(job: Job) -> dict[str, list[Label]]:
    """Model-made word labels by photo: what the current models spell surely is a word, and less surely is ignored."""
    cache = job.workshop / "unlabelled_text.json"
    if not job.model("reader").exists() or not job.model("roi").exists():
        return {}
    if not cache.exists():
        roi, reader, found = Model(job.model("roi")), ShippedReader(Model(job.model("reader"))), {}
        for photo in job.corpus.photos((*ROAD_SETS, "svt", "eu_limits")):
            picture, known = Picture.from_bgr(photo.bgr), [item["box"] for item in photo.words + photo.signs]
            for region in _candidates(roi, picture):
                if region.box[3] < 4 or any(
                    shared_area(region.box, box) > 0.3 * region.box[2] * region.box[3] for box in known
                ):
                    continue
                for word in reader.read(picture, region):
                    letters = len(set(word.text or "") - set("Ili1|.,-'"))
                    sure = letters >= 3 and word.confidence > 0.7 and word.belief > 0.72 and abs(word.slope) < 0.06
                    if sure or (letters >= 2 and word.confidence > 0.3) or (letters >= 3 and word.belief > 0.85):
                        box = word.box if sure else grow(word.outline, word.box[3], word.box[3] / 2)
                        found.setdefault(photo.key, []).append({"box": box, "text": word.text, "ignore": not sure})
                        known.append(word.box)
        cache.write_text(json.dumps(found))
    return json.loads(cache.read_text())
