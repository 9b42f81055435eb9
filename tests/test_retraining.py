import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from edge_app.assets import MODELS, int8_twin
from edge_app.errors import SignTrackError
from edge_app.inference import Model, load_on_cpu
from edge_app.vision.faces import Face
from scripts.rendering import lettering, vocabulary
from scripts.training.datasets import Corpus
from scripts.training.job import Job
from tests.pictures import disc, roadside


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("scripts.training.forgetting.PICTURES", 40)
    sign = {"box": [290, 170, 60, 60], "kind": "speed_limit", "value": 80, "unit": "km/h"}
    for name in ("mine", "gtsdb", "eu_limits"):
        folder = tmp_path / "data" / name
        folder.mkdir(parents=True)
        roadside(disc(80), 60, (320, 200)).save(folder / "a.png")
        for split in ("train", "check"):
            (folder / f"{split}.jsonl").write_text("\ufeff" + json.dumps({"image": "a.png", "signs": [sign]}) + "\r\n")
    return tmp_path / "data"


def blinded_roi(job):
    model = onnx.load(MODELS / "roi.onnx")
    for tensor in model.graph.initializer:
        if tensor.name.startswith("head") and tensor.name.endswith("bias"):
            tensor.CopyFrom(numpy_helper.from_array(np.array([-99, 0, 0, 0, 0], np.float32), tensor.name))
    for path in (job.candidate, int8_twin(job.candidate)):
        onnx.save(model, path)
    return job


def test_a_worse_model_replaces_the_current_one_only_when_told_to(data, tmp_path):
    corpus, folder = Corpus([data / "mine"]), tmp_path / "models"
    with pytest.raises(SignTrackError, match="the new model is worse"):
        blinded_roi(Job("roi", corpus, folder)).deliver()
    assert not folder.exists()
    job = blinded_roi(Job("roi", corpus, folder, replace_anyway=True))
    job.deliver()
    assert (folder / "roi.onnx").read_bytes() == job.candidate.read_bytes()
    assert (folder / "reader.onnx").read_bytes() == (MODELS / "reader.onnx").read_bytes()

    better = Job("roi", corpus, folder)
    for path in MODELS.glob("roi.*onnx"):
        shutil.copy(path, better.workshop)
    better.deliver()
    assert (folder / "roi.onnx").read_bytes() == (MODELS / "roi.onnx").read_bytes()


def test_a_model_that_does_as_well_on_the_users_pictures_but_has_forgotten_the_rest_is_refused(data, tmp_path):
    job, model = Job("sign_face", Corpus([data / "mine"]), tmp_path / "models"), onnx.load(MODELS / "sign_face.onnx")
    bias = next(tensor for tensor in model.graph.initializer if tensor.name == "head_face.bias")
    forgetful = numpy_helper.to_array(bias) - 99 * (np.arange(len(Face)) == Face.NO_ENTRY)
    bias.CopyFrom(numpy_helper.from_array(forgetful.astype(np.float32), bias.name))
    onnx.save(model, job.candidate)
    with pytest.raises(SignTrackError, match="has forgotten"):
        job.deliver()


def test_a_missing_font_or_word_list_is_named(monkeypatch, tmp_path):
    with pytest.raises(SignTrackError, match="no 'nosuch' fonts"):
        lettering.font_paths("nosuch")
    monkeypatch.setattr(vocabulary, "DICTIONARY", tmp_path / "words")
    with pytest.raises(SignTrackError, match="no word list"):
        vocabulary.dictionary.__wrapped__()


def test_free_only_uses_no_research_data_shipped_model_or_other_checkpoint(data, tmp_path):
    free = Job("roi", Corpus([data], free_only=True), tmp_path / "models", from_scratch=True, free_only=True)
    assert sorted(free.corpus.sets) == ["eu_limits", "mine"]
    assert not free.model("reader").exists()
    assert free.workshop != Job("roi", Corpus([data]), tmp_path / "models", from_scratch=True).workshop
    blinded_roi(free).deliver()
    assert sorted(path.name for path in free.models.iterdir()) == ["roi.int8.onnx", "roi.onnx"]


def test_own_pictures_are_half_of_those_drawn(data):
    assert Corpus([data]).shares({"gtsdb": 3, "eu_limits": 1, "svt": 4}) == {"gtsdb": 3, "eu_limits": 1, "mine": 4}


def test_a_missing_picture_is_named(data):
    (data / "mine/a.png").unlink()
    with pytest.raises(SignTrackError, match=r"mine/a\.png: missing"):
        Corpus([data]).photos([])


def test_an_int8_twin_runs_only_beside_the_model_that_it_was_made_from(data, tmp_path):
    planes = np.zeros((1, 1, 32, 32), np.uint8), np.zeros((1, 2, 16, 16), np.uint8)
    folder = shutil.copytree(MODELS, tmp_path / "models", ignore=shutil.ignore_patterns("*.md"))
    assert np.array_equal(load_on_cpu(folder / "roi.onnx")(*planes)[0], Model(folder / "roi.int8.onnx")(*planes)[0])
    shutil.copy(blinded_roi(Job("roi", Corpus([data]), folder)).candidate, folder)
    assert load_on_cpu(folder / "roi.onnx")(*planes)[0][0, 0].max() < -50
