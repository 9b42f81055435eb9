import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_app.geometry import iou
from edge_app.picture import Picture, resample
from edge_app.vision import letters
from edge_app.vision.findings import WordRegion
from edge_app.vision.segmentation import segment, whole_picture_words
from edge_app.vision.swt import find_edges, stroke_widths
from edge_app.vision.words import WordRules, group_words
from tests.pictures import bgr, lettering


def ink_box(pixels):
    rows, columns = np.nonzero(abs(pixels[..., 1].astype(int) - pixels[0, 0, 1]) > 100)
    return tuple(map(float, (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)))


@given(st.integers(4, 20), st.booleans())
def test_a_bar_has_its_own_width_in_its_own_polarity_only(width, dark):
    luma = np.full((100, 60), 220 if dark else 30, np.uint8)
    luma[10:90, 20 : 20 + width] = 30 if dark else 220
    edges = find_edges(luma, 100)
    assert stroke_widths(edges, dark, 40.0)[50, 20 + width // 2] == pytest.approx(width, abs=1)
    assert stroke_widths(edges, not dark, 40.0)[50, 20 + width // 2] == 0


def test_the_median_pass_cuts_down_rays_that_run_into_a_corner():
    luma = np.full((70, 70), 220, np.uint8)
    luma[10:50, 10:18] = luma[42:50, 10:50] = 30
    assert stroke_widths(find_edges(luma, 100), True, 60.0)[46, 14] == pytest.approx(8, abs=1.5)


@pytest.mark.parametrize(("text", "count"), [("5", 1), ("35", 2), ("Rd", 2), ("SPEED", 5)])
@pytest.mark.parametrize(("ink", "paper"), [("black", "white"), ("white", "green")])
def test_short_words_survive_in_both_polarities_and_are_tightened(text, count, ink, paper):
    pixels = bgr(lettering(text, ink=ink, paper=paper))
    x, y, width, height = truth = ink_box(pixels)
    loose = WordRegion((x, y - 4, width, height + 8), 0.9)
    (word,) = segment(Picture.from_bgr(pixels), loose)
    assert (word.strokes.letters, word.strokes.dark_on_light) == (count, ink == "black")
    assert iou(word.box, truth) > iou(loose.box, truth)


def test_a_region_that_holds_two_words_is_split():
    pixels = bgr(lettering("ONE    WAY", (420, 96)))
    assert [w.strokes.letters for w in segment(Picture.from_bgr(pixels), WordRegion(ink_box(pixels), 0.9))] == [3, 3]


def test_a_region_without_strokes_is_passed_on():
    (word,) = segment(Picture.from_bgr(np.full((60, 90, 3), 120, np.uint8)), WordRegion((10, 10, 60, 20), 0.9))
    assert (word.box, word.strokes) == ((10, 10, 60, 20), None)


@pytest.mark.parametrize(("ink_y", "count"), [(32, 3), (120, 2)])
def test_the_second_pass_recovers_a_rejected_piece_of_the_same_colour(ink_y, count):
    pieces = np.array([[x, 0, x + 12, 20, 3, 0.2, y, 128, 128] for x, y in ((0, 30), (15, 30), (30, ink_y))], float)
    pieces[2, letters.STROKE_DEVIATION] = 9
    is_letter = letters.pick_letters(pieces, letters.LetterRules())
    assert is_letter.tolist() == [True, True, False]
    assert group_words(pieces, is_letter, WordRules())[0][0, 4] == count


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 1000))
def test_words_found_in_noise_lie_inside_the_picture(width, height, seed):
    noise = np.random.default_rng(seed).integers(0, 2, (height // 3 + 1, width // 3 + 1, 1), np.uint8) * 255
    picture = Picture.from_bgr(np.ascontiguousarray(np.kron(noise, np.ones((3, 3, 3), np.uint8))[:height, :width]))
    assert picture.size == (width, height)
    for (x, y, w, h), _ in whole_picture_words(picture):
        assert 0 <= x < x + w <= width and 0 <= y < y + h <= height


@given(st.integers(20, 60), st.integers(20, 120), st.integers(4, 40))
def test_resampling_keeps_a_ramp_centred_at_any_scale(left, width, columns):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    assert resample(ramp, (left, 50, width, width), (columns, columns)).mean() == pytest.approx(
        left + width / 2 - 0.5, abs=1.3
    )


def test_small_words_are_not_split_where_blur_lost_a_letter():
    pixels = bgr(lettering("ONE    WAY", (420, 96)).resize((140, 32)))
    assert len(segment(Picture.from_bgr(pixels), WordRegion(ink_box(pixels), 0.9))) == 1
