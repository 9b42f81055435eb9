import numpy as np
import pytest

from edge_app.assets import MODELS
from edge_app.inference import Model
from edge_app.vision import thog
from edge_app.vision.validator import textness
from scripts.training import chi2_svm
from tests.pictures import lettering, scenery


def test_the_exported_svm_agrees_with_scikit_learn(tmp_path):
    rng = np.random.default_rng(0)
    descriptors = rng.dirichlet(np.full(thog.SIZE, 0.7), 400).astype(np.float32)
    descriptors[:40, :9] = 0
    svm = chi2_svm.Chi2Svm(support_size=32).fit(descriptors[:300], descriptors[:300, :18].sum(1) > 1 / 3)
    path = tmp_path / "svm.onnx"
    path.write_bytes(chi2_svm.export(svm).SerializeToString())
    expected = svm.decision_function(descriptors)
    assert expected.std() > 0.1
    np.testing.assert_allclose(Model(path)(descriptors)[0].ravel(), expected, atol=1e-4)


def test_each_band_sums_to_a_third_and_holds_its_edge_direction():
    luma = np.zeros((40, 60), np.uint8)
    luma[:, 30:] = 200
    bands = thog.describe(luma, np.array([[10.0, 5, 40, 30]])).reshape(thog.BANDS, thog.BINS)
    assert bands.sum(1) == pytest.approx([1 / 3] * 3)
    assert bands.argmax(1).tolist() == [0, 0, 0]


def test_the_shipped_svm_tells_text_from_a_fence_and_from_scenery():
    svm, box = Model(MODELS / "validator.onnx"), [(62, 28, 196, 42)]
    fence = np.tile(np.repeat(np.uint8([40, 200]), 6), (96, 27))
    text, railings, blur = (
        textness(svm, np.array(image), box)[0]
        for image in (lettering("Bridges").convert("L"), fence, scenery().convert("L"))
    )
    assert text > 0 > railings and text > blur + 0.5
