import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edge_app.assets import MODELS
from edge_app.config import BudgetConfig, Config, DetectionConfig
from edge_app.errors import SignTrackError
from edge_app.geometry import covered, grow, iou
from edge_app.inference import Model
from edge_app.memory.ring import FrameRing
from edge_app.memory.state import SharedState
from edge_app.picture import Picture
from edge_app.runtime.still import StillReader
from edge_app.stages import table
from edge_app.stages.stage import Context
from edge_app.stages.swt import SwtStage
from edge_app.stages.topics import Hints, Load
from edge_app.vision import letters
from edge_app.vision.classical import blocks, stroke_filter, threshold
from edge_app.vision.classical.detector import ClassicalDetector
from edge_app.vision.colour import colour_name
from edge_app.vision.findings import Findings, Strokes, WordRegion
from edge_app.vision.validator import EVEN_BELIEF, evidence
from scripts import train_stroke_filter
from scripts.measure.observer import Observer
from scripts.training.datasets import Photo
from tests.pictures import bgr, lettering, panel, roadside, scenery, write_video
from tests.support import json_lines, limits_in, signtrack
from tests.test_swt import ink_box

SWT, SLIDING, STROKE = (DetectionConfig(name) for name in ("swt", "threshold", "stroke"))
STRIPES, CONFIRMED = replace(SLIDING, threshold_windows="stripes"), replace(SWT, confirm_by_threshold=True)
VARIANTS = {"swt": SWT, "confirmed": CONFIRMED, "sliding": SLIDING, "stripes": STRIPES, "stroke": STROKE}
each_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
each_detector = pytest.mark.parametrize("name", ["swt", "threshold", "stroke"])
STROKE_SVM = Model(MODELS / "stroke_filter.onnx")


def find(variant, pixels):
    return ClassicalDetector(variant, lambda name: STROKE_SVM).find(Picture.from_bgr(pixels), 10**9, 400)


def notice(text="Harbour", height=24, size=(400, 300), **colours):
    return bgr(lettering(text, size, height, **colours))


@each_variant
@pytest.mark.parametrize(("ink", "paper", "colour"), [("black", "white", "white"), ("white", "green", "green")])
def test_a_word_is_found_once_in_either_polarity_with_its_paper(variant, ink, paper, colour):
    pixels = notice(ink=ink, paper=paper)
    (word,) = find(variant, pixels)
    assert iou(word.box, ink_box(pixels)) > 0.7
    assert word.belief > EVEN_BELIEF and colour_name(word.paper) == colour


@pytest.mark.parametrize("variant", [SWT, SLIDING], ids=["swt", "sliding"])
@pytest.mark.parametrize("height", [14, 40, 110, 300])
def test_scales_cover_small_and_huge_letters(variant, height):
    pixels = notice("ROAD", height, (1400, 700))
    (word,) = find(variant, pixels)
    assert iou(word.box, ink_box(pixels)) > 0.8


@pytest.mark.parametrize("variant", [SWT, SLIDING, STRIPES], ids=["swt", "sliding", "stripes"])
def test_spaces_part_words_and_two_digits_are_a_word(variant):
    words = sorted(find(variant, notice("SPEED  35  ZONE", 30, (520, 300))), key=lambda word: word.box)
    assert [word.strokes.letters for word in words] == [5, 2, 4]


def test_a_sliding_window_follows_light_that_defeats_stripes():
    pixels = notice("Harbour Bridge Road", 24, (420, 240), ink=(120, 120, 120))
    lit = (pixels * np.linspace(0.25, 1, 420)[:, None]).astype(np.uint8)
    assert len(find(SLIDING, lit)) == 3 > len(find(STRIPES, lit))


def test_a_fence_is_believed_less_than_a_word():
    fence = np.full((300, 400, 3), 255, np.uint8)
    for x in range(120, 280, 14):
        fence[130:160, x : x + 5] = 0
    assert max((word.belief for word in find(SWT, fence)), default=0) < find(SWT, notice())[0].belief


def test_thresholding_confirms_letters_but_not_the_other_polarity_or_scenery():
    pixels = notice()
    picture, (word,) = Picture.from_bgr(pixels), find(SWT, pixels)
    assert threshold.confirms(picture, word)
    assert not threshold.confirms(picture, replace(word, strokes=replace(word.strokes, dark_on_light=False)))
    assert not threshold.confirms(Picture.from_bgr(bgr(scenery())), word)


@given(st.integers(0, 1000))
def test_otsu_splits_as_opencv_does(seed):
    rng = np.random.default_rng(seed)
    levels = rng.normal(rng.choice([rng.uniform(5, 25), rng.uniform(35, 55)], 400), 4).clip(0, 63).astype(np.uint8)
    cut, _ = threshold.otsu(np.bincount(levels, minlength=64).astype(np.float32))
    assert ((levels > cut) == (levels > cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0])).all()


@given(st.integers(3, 24))
def test_a_thresholded_bar_has_its_own_stroke_width(width):
    ink = np.zeros((600, 40), bool)
    ink[4:-4, 8 : 8 + width] = True
    (piece,) = threshold.ink_pieces(ink, Picture.from_bgr(np.zeros((600, 40, 3), np.uint8)))
    assert piece[letters.STROKE] == pytest.approx(width, rel=0.1)
    assert piece[letters.STROKE_DEVIATION] < 0.2 * width


@given(st.integers(0, 1000))
def test_the_stroke_filter_follows_its_formula(seed):
    luma = np.random.default_rng(seed).integers(0, 256, (25, 25), np.uint8)
    strip = luma[11:14, 11:14]

    def response(px):
        one, two, three = (round(luma[11:14, 11 + x : 14 + x].mean()) for x in (0, px, -px))
        return (abs(one - two) + abs(one - three) - abs(two - three)) / max(strip.std(), 2)

    maps = stroke_filter.stroke_maps(luma)
    assert maps[stroke_filter.VERTICAL][12, 12] == pytest.approx(max(response(4), response(10)), rel=1e-3)


def test_the_stroke_filter_answers_to_a_stroke_and_not_to_an_edge():
    luma = np.full((60, 90), 200, np.uint8)
    luma[:, 20:25] = luma[:, 60:] = 40
    maps = stroke_filter.stroke_maps(luma)
    assert maps[stroke_filter.VERTICAL][30, 22] == 160
    assert not maps[stroke_filter.HORIZONTAL].any() and not np.array(maps)[..., 45:].any()


@given(st.integers(0, 2), st.integers(0, 3))
def test_a_blocks_features_are_the_statistics_of_its_pixels(row, column):
    maps = np.random.default_rng(0).uniform(0, 50, (4, 37, 43)).astype(np.float32)
    block = maps[:, 8 * row : 8 * row + 16, 8 * column : 8 * column + 16]
    weights = np.repeat([1, 3, 3, 1], 4) / 32
    moments = [(each.mean(), each.std(), np.sqrt(weights @ each**2 @ weights)) for each in block]
    expected = [*np.ravel(moments), *block[0].reshape(4, -1).mean(1), *block[1].T.reshape(8, -1).mean(1)]
    assert np.expm1(stroke_filter.block_features(list(maps))[row, column]) == pytest.approx(expected, rel=1e-3)


@each_variant
@given(st.integers(1, 120), st.integers(1, 120), st.integers(0, 1000))
def test_finds_in_noise_of_any_shape_are_inside_it_and_believable(variant, width, height, seed):
    noise = np.random.default_rng(seed).integers(0, 2, (30, 30, 1), np.uint8) * 255
    pixels = np.ascontiguousarray(np.kron(noise, np.ones((4, 4, 3), np.uint8))[:height, :width])
    for word in find(variant, pixels):
        assert covered(word.box, grow((0, 0, width, height), 1.5, 1.5)) == pytest.approx(1) and 0 < word.belief < 1


@each_variant
def test_a_huge_still_is_answered_in_its_own_pixels(variant):
    word = notice(height=68, size=(600, 200))
    x, y, width, height = ink_box(word)
    (found,) = find(variant, cv2.copyMakeBorder(word, 3000, 400, 4000, 200, cv2.BORDER_REPLICATE))
    assert iou(found.box, (4000 + x, 3000 + y, width, height)) > 0.6


def test_a_frame_keeps_to_the_work_limits_and_the_vehicles_hints():
    page = Picture.from_bgr(np.tile(notice(height=20, size=(160, 60)), (4, 4, 1)))
    config = Config(detection=SWT, budget=BudgetConfig(max_regions=12))
    stage = SwtStage("swt", Context(config, FrameRing(), SharedState(table.NAMES)))

    def words_after(*messages):
        for message in messages:
            stage.handle(message, 0)
        return stage.refine(page, Findings(), ()).words

    assert [len(words_after(*messages)) for messages in ([], [Load(1)])] == [12, 4]
    assert stage.report.shed == {"fewer_regions": 4 + 12}
    words = words_after(Load(0), Hints(ignore=[(0, 0, 1, 0.5)]))
    assert len(words) == 8 and all(word.box[1] > 120 for word in words)


@pytest.mark.parametrize("variant", [SWT, SLIDING, STROKE], ids=["swt", "threshold", "stroke"])
def test_a_limit_is_right_or_absent(variant):
    read = StillReader(Config(detection=variant))
    for rows in (("SPEED", "LIMIT", "15"), ("MAXIMUM", "110"), ("MAXIMUM", "130")):
        for width in (50, 80, 110, 200):
            signs = read(Picture.from_bgr(bgr(roadside(panel(*rows), width, (400, 180)))))[1]
            assert {sign.value for sign in signs if sign.kind == "speed_limit"} <= {int(rows[-1])}


@each_detector
def test_detect_and_replay_read_a_word(name, tmp_path):
    frames = [np.roll(notice("STATION"), shift, 1) for shift in range(24)]
    cv2.imwrite(str(tmp_path / "word.png"), frames[0])
    for command, path in (("detect", tmp_path / "word.png"), ("replay", write_video(tmp_path / "word.mp4", frames))):
        answer = json_lines(signtrack(command, "--json", "--detector", name, path))[-1]
        assert [word["text"] for word in answer["words"]] == ["STATION"]


def test_the_service_reads_a_limit_with_no_net_to_find_it(tmp_path, config_file):
    frames = [bgr(roadside(panel("SPEED", "LIMIT", "35"), 150, (200, 150), (400, 300)))] * 40
    clip = write_video(tmp_path / "sign.mp4", frames, times_ms=range(0, 8000, 200))  # slow enough for a busy machine
    config = config_file("[detection]\ndetector = 'swt'")
    with Observer("--source", clip, "--loop", "--config", config) as observer:
        assert limits_in(observer.until("frame", limits_in)) == {(35, "mph")}


def test_a_model_is_needed_only_when_its_stage_is_chosen(tmp_path, config_file):
    models = shutil.copytree(MODELS, tmp_path / "models")
    for name in ("stroke_filter", "validator"):
        (models / f"{name}.onnx").unlink()
    roadside(panel("SPEED", "LIMIT", "35")).save(tmp_path / "sign.png")
    config = config_file("[models]\nfolder = 'models'\n[detection]\nvalidator = false\nswt = false")
    arguments = "detect", "--json", "--config", config, tmp_path / "sign.png"
    assert limits_in(*json_lines(signtrack(*arguments))) == {(35, "mph")}
    refusal = signtrack(*arguments, "--detector", "stroke")
    assert refusal.returncode and "stroke_filter.onnx" in refusal.stderr and len(refusal.stderr.splitlines()) == 1


def test_the_default_chain_imports_no_classical_detector():
    code = (
        "import sys; from edge_app.runtime.still import Config, StillReader; StillReader(Config());"
        "print([name for name in sys.modules if 'classical' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_stages_left_out_count_for_nothing_and_the_paper_is_still_measured():
    picture = Picture.from_bgr(bgr(roadside(lettering("EXIT", ink="white", paper="green"), 160)))
    without = DetectionConfig(swt=False, validator=False)
    (bare,), (full,) = (StillReader(Config(detection=d)).examine(picture).words for d in (without, DetectionConfig()))
    assert bare.paper == full.paper and colour_name(bare.paper) == "green"
    assert full.strokes.letters and full.textness
    assert evidence(replace(bare, belief=EVEN_BELIEF)) == 0
    even = WordRegion(bare.box, EVEN_BELIEF)
    assert evidence(even) < 0 < evidence(replace(even, strokes=Strokes(4, 3.0, False, bare.paper)))


def test_the_stroke_filter_is_trained_from_labelled_photos(tmp_path):
    def photo(seed):
        rng, word = np.random.default_rng(seed), notice("Harbour Road", 18 + seed, (320, 80))
        clutter = cv2.resize(rng.integers(0, 256, (12, 32, 3), np.uint8), (320, 120), interpolation=cv2.INTER_CUBIC)
        return Photo(str(seed), np.vstack([word, clutter]), {"words": [{"box": ink_box(word)}]})

    *labelled, unseen = map(photo, range(9))
    (tmp_path / "svm.onnx").write_bytes(train_stroke_filter.fit(labelled).SerializeToString())
    best, *_ = blocks.find_words(Picture.from_bgr(unseen.bgr), Model(tmp_path / "svm.onnx"))
    assert iou(best.box, unseen.words[0]["box"]) > 0.6
    for few in ([], labelled[:1]):
        with pytest.raises(SignTrackError, match="too few words"):
            train_stroke_filter.fit(few)
