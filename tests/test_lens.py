import json
import math
from types import SimpleNamespace

import cv2
import msgspec
import numpy as np
import pytest

from edge_app.api import SignTrack
from edge_app.config import CameraConfig, Config
from edge_app.errors import SignTrackError
from edge_app.locating.calibration import load_lens
from edge_app.recording import reading
from edge_app.recording.format import Settings
from edge_app.recording.provenance import provenance
from tests.pictures import bgr, disc, roadside

SIZE = (1280, 720)
MATRIX = np.array([[620.0, 0, 655], [0, 615, 350], [0, 0, 1]])
WIDE = np.array([-0.28, 0.085, 0.003, -0.004, -0.011])
FISHEYE = np.array([-0.03, 0.01, -0.004, 0.001])
ROS_YAML = """image_width: 1280
image_height: 720
camera_name: front
camera_matrix:
  rows: 3
  cols: 3
  data: [620.     ,   0.     , 655.,
           0.     , 615., 350.,
           0.     ,   0.     ,   1.     ]
distortion_model: {model}
distortion_coefficients:
  rows: 1
  cols: {count}
  data: {coefficients}
"""


def saved_by_opencv(path, coefficients, **more):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    values = {"image_width": 1280, "image_height": 720, "camera_matrix": MATRIX}
    for name, value in (values | {"distortion_coefficients": coefficients[:, None]} | more).items():
        storage.write(name, value)
    storage.release()
    return str(path)


def saved_by_ros(path, coefficients):
    model = "equidistant" if coefficients is FISHEYE else "plumb_bob"
    text = ROS_YAML.format(model=model, count=len(coefficients), coefficients=coefficients.tolist())
    path.write_text(text, "utf-8-sig", newline="\r\n")
    return str(path)


def assert_sees_true(lens, coefficients, scale=1.0):
    """A sign 0.8 m high and 10 m off, as OpenCV itself projects it."""
    project = cv2.fisheye.projectPoints if coefficients is FISHEYE else cv2.projectPoints
    for bearing_deg in range(-50, 51, 10):
        x, z = -10 * math.sin(math.radians(bearing_deg)), 10 * math.cos(math.radians(bearing_deg))
        ends = np.array([[[x, -1.8, z], [x, -1.0, z]]])
        top, bottom = scale * project(ends, np.zeros(3), np.zeros(3), MATRIX, coefficients)[0].reshape(2, 2)
        box = ((top[0] + bottom[0]) / 2 - 5, top[1], 10, bottom[1] - top[1])
        ((bearing, height, clearance),) = lens.sights([box], (SIZE[0] * scale, SIZE[1] * scale))
        assert math.degrees(bearing) == pytest.approx(bearing_deg, abs=0.15)
        assert (height, clearance) == pytest.approx((0.08, 0.1), rel=0.04)


def test_the_edges_of_the_picture_are_half_the_field_of_view_and_left_is_positive():
    sights = load_lens(100.0).sights([(-5, 0, 10, 10), (315, 0, 10, 10), (635, 0, 10, 10)], (640, 480))
    assert [math.degrees(sight[0]) for sight in sights] == pytest.approx([50, 0, -50])
    assert load_lens(100.0).pinhole_fov_deg == pytest.approx(100)


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_a_wide_lens_as_opencv_saves_it_also_at_another_resolution(tmp_path, suffix):
    lens = load_lens(saved_by_opencv(tmp_path / f"lens.{suffix}", WIDE))
    assert_sees_true(lens, WIDE)
    assert_sees_true(lens, WIDE, scale=1.5)


def test_a_fisheye_as_opencv_saves_it(tmp_path):
    assert_sees_true(load_lens(saved_by_opencv(tmp_path / "lens.yml", FISHEYE, fisheye_model=1)), FISHEYE)


@pytest.mark.parametrize("coefficients", [WIDE, FISHEYE])
def test_a_calibration_from_ros(tmp_path, coefficients):
    assert_sees_true(load_lens(saved_by_ros(tmp_path / "ost.yaml", coefficients)), coefficients)


def test_plain_lists_without_a_size(tmp_path):
    (tmp_path / "lens.json").write_text(json.dumps({"mtx": MATRIX.tolist(), "dist": [WIDE.tolist()]}))
    assert_sees_true(load_lens(str(tmp_path / "lens.json")), WIDE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"\xff\xd8\xff", "not YAML, XML or JSON"),
        (b"<opencv_storage><a>", "not YAML, XML or JSON"),
        (b"focal: 3", "needs a camera_matrix"),
        (b"K: [0, 0, 1, 0, 1, 1, 0, 0, 1]", "must be above 0"),
        (b"K: [1, 0, 1, 0, wide, 1, 0, 0, 1]", "where a number belongs"),
        (b"K: [1, 0, 1, 0, 1, 1, 0, 0, 1]\nD: [1, 2, 3]", "3 distortion coefficients"),
    ],
)
def test_a_bad_calibration_is_refused_with_its_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "lens.yml").write_bytes(content)
    with pytest.raises(SignTrackError, match=f"lens.yml: .*{cause}"):
        load_lens(str(tmp_path / "lens.yml"))


def test_a_still_has_bearings_and_a_standard_sign_a_distance(config_file):
    picture = bgr(roadside(disc(60), 90, (480, 180)))
    words, (sign,) = SignTrack(config_file("[camera]\nfov_deg = 90")).detect(picture)
    assert [sign.bearing_deg, words[0].bearing_deg] == pytest.approx([-26.57, -26.57], abs=1)
    assert sign.distance_m == pytest.approx(0.75 * 320 / 90 / math.cos(math.radians(26.57)), rel=0.1)


def test_a_recording_says_its_field_of_view_and_a_replay_takes_it(tmp_path, monkeypatch):
    calibrated = Config(camera=CameraConfig(fov_deg=saved_by_opencv(tmp_path / "lens.yml", WIDE)))
    settings = msgspec.json.decode(provenance(calibrated, "")["config"], type=Settings)
    monkeypatch.setattr(reading, "opening_of", lambda file: SimpleNamespace(settings=settings))
    for given, taken in ((CameraConfig(), 91.8), (CameraConfig(fov_deg=60), 60)):
        config = reading.with_recorded_region(Config("DE", camera=given), [tmp_path])
        assert config.camera.fov_deg == pytest.approx(taken, abs=0.1)
