"""Pictures in a typeface that no model has seen, at seeded sizes, angles, light and compression."""

import json
import shutil
from random import Random

from PIL import ImageEnhance, ImageFilter

from edge_app.assets import MODELS
from tests.pictures import disc, lettering, panel, roadside
from tests.support import json_lines, signtrack

WORDS = ("Harbor", "Station", "Library", "MUSEUM", "Airport", "CENTRE", "Hospital", "Market", "BRIDGE", "Campus")


def evaluate(folder, subjects, region, *options):
    """A subject is a picture, its width, and its label as a function of its box."""
    rng, lines = Random(0), []
    for index, (picture, width, label) in enumerate(subjects):
        x, y, height = rng.uniform(150, 490), rng.uniform(90, 270), width * picture.height / picture.width
        scene = roadside(picture.convert("RGBA").rotate(rng.uniform(-5, 5), 3), width, (x, y))
        scene = ImageEnhance.Brightness(scene).enhance(rng.uniform(0.35, 1.1))
        scene.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.9))).save(folder / f"{index}.jpg", quality=50)
        lines.append(json.dumps({"image": f"{index}.jpg"} | label([x - width / 2, y - height / 2, width, height])))
    (folder / "check.jsonl").write_text("\n".join(lines))
    return json_lines(signtrack("eval", "--json", "--region", region, *options, folder))[-1]


def limit(value, unit):
    return lambda box: {"signs": [{"box": box, "kind": "speed_limit", "value": value, "unit": unit}]}


def test_round_limits(tmp_path):
    subjects = [(disc(value), width, limit(value, "km/h")) for value in range(10, 135, 10) for width in (28, 44, 70)]
    figures = evaluate(tmp_path, subjects, "DE")
    assert figures["sign_recall"] >= 0.92 and figures["wrong_limits"] == 0


def test_the_free_weights_read_limits_with_no_other_model_at_hand(tmp_path, config_file):
    shutil.copytree(MODELS / "free", tmp_path / "models/free")
    config = config_file(f'[models]\nfolder = "{tmp_path}/models"\nweights = "free"')
    subjects = [(disc(value), 60, limit(value, "km/h")) for value in range(10, 135, 10)]
    figures = evaluate(tmp_path, subjects, "DE", "--config", config)
    assert figures["sign_recall"] >= 0.8 and figures["wrong_limits"] == 0


def test_limit_panels(tmp_path):
    values = [(value, width) for value in range(15, 80, 5) for width in (40, 70)]
    subjects = [(panel("SPEED", "LIMIT", str(value)), width, limit(value, "mph")) for value, width in values]
    figures = evaluate(tmp_path, subjects, "US")
    assert figures["sign_recall"] >= 0.92 and figures["wrong_limits"] == 0


def test_words(tmp_path):
    def word(text):
        return lambda box: {"words": [{"box": box, "text": text}]}

    subjects = [(lettering(text, (300, 70)), width, word(text)) for text in WORDS for width in (80, 130, 220)]
    assert evaluate(tmp_path, subjects, "GB")["read_recall"] >= 0.9
