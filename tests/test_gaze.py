"""What is left out of a key frame to save time, and the layout that the ROI net's twin takes."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge_app.assets import MODELS
from edge_app.cells import MID_LUMA, as_cells
from edge_app.geometry import covered
from edge_app.inference import Model, load_on_cpu
from edge_app.picture import Picture
from edge_app.vision.gaze import Gaze
from edge_app.vision.scanning import Scanner, WorkLimits
from tests.pictures import bgr, lettering, roadside, town

KEY_FRAME_NS = 166_666_667


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 99))
def test_a_cell_holds_its_window_of_luma_and_its_own_chroma(rows, columns, seed):
    rng = np.random.default_rng(seed)
    luma = rng.integers(0, 256, (2, 1, 4 * rows, 4 * columns), np.uint8)
    chroma = rng.integers(0, 256, (2, 2, 2 * rows, 2 * columns), np.uint8)
    cell = as_cells(luma, chroma)[1, -1, -1].reshape(7, 8)
    assert np.array_equal(cell[:6, :6], np.pad(luma[1, 0], 1, constant_values=MID_LUMA)[-6:, -6:])
    assert np.array_equal(cell[6], chroma[1, :, -2:, -2:].ravel())


def test_the_twin_agrees_with_its_net():
    picture = Picture.from_bgr(bgr(roadside(lettering("Harbour"), 160, (200, 150), (384, 256))))
    planes = picture.luma[None, None], picture.chroma[None]
    twin, net = load_on_cpu(MODELS / "roi.onnx"), Model(MODELS / "roi.onnx")
    assert twin.input_names == ["cells"]
    assert all(np.abs(a - b).mean() < 0.15 for a, b in zip(twin(*planes), net(*planes), strict=True))


def test_every_fourth_key_frame_is_whole_and_the_rest_hold_what_is_followed():
    gaze, followed = Gaze(), (600, 300, 40, 40)
    parts = [gaze.sharp_part((640, 360), followed, 0, index * KEY_FRAME_NS) for index in range(9)]
    assert [index for index, part in enumerate(parts) if part is None] == [0, 4, 8]
    assert all(covered(followed, part) == 1 for part in parts if part)


def test_noise_is_no_change_to_a_parked_vehicle_but_a_new_sign_is():
    gaze, street = Gaze(), bgr(town())
    noisy = np.clip(street + np.random.default_rng(0).normal(0, 5, street.shape), 0, 255).astype(np.uint8)
    pictures = street, noisy, bgr(roadside(lettering("60"), 40, behind=town()))
    assert [gaze.is_unchanged(Picture.from_bgr(each), is_parked=True) for each in pictures] == [False, True, False]


def test_a_number_that_the_sharp_part_cuts_is_not_found_in_part():
    picture = Picture.from_bgr(bgr(roadside(lettering("130130"), 160, (320, 150))))
    scanner, limits = Scanner(load_on_cpu(MODELS / "roi.onnx")), WorkLimits(640 * 360, 40, 0)
    assert len(scanner.survey(picture, limits, (128, 64, 384, 192)).words) == 1
    assert scanner.survey(picture, limits, (320, 64, 256, 192)).words == []
