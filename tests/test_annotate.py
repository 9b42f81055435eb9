import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_app.drawing.labels import AMBER, GREEN, label
from edge_app.drawing.outputs import PICTURE_SUFFIXES, output_paths
from edge_app.drawing.overlay import annotated
from edge_app.errors import SignTrackError
from edge_app.explanation.rules import judge, keeping_apart
from edge_app.messages import Word
from edge_app.reading.alphabet import ALPHABET
from edge_app.vision.letters import LetterRules
from edge_app.vision.words import WordRules
from tests.pictures import approach, disc, panel, roadside, scenery, write_video
from tests.support import json_lines, signtrack


def amber_along_the_bottom(pixels, box):
    x, y, width = map(round, (box[0], box[1] + box[3], box[2]))
    return np.abs(pixels[y - 2 : y + 2, x : x + width].astype(int) - AMBER).max(axis=2).min(axis=0).mean() < 100


def test_pictures_of_the_same_name_are_drawn_apart(tmp_path):
    names = {"a/x.png": 200, "a/x.jpg": 320, "b/x.png": 440}
    for name, x in names.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        roadside(disc(80), centre=(x, 150)).save(tmp_path / name)
    stills = json_lines(signtrack("detect", "--json", "--annotate", tmp_path / "out", *(tmp_path / n for n in names)))
    drawn = [cv2.imread(f"{tmp_path}/out/{stem}.annotated.jpg") for stem in ("a/x", "a/x~2", "b/x")]
    marked = [[amber_along_the_bottom(pixels, still["signs"][0]["box"]) for still in stills] for pixels in drawn]
    assert (np.array(marked) == np.eye(3)).all()


def test_what_masks_hide_is_neither_read_nor_drawn(tmp_path, config_file):
    roadside(disc(80), centre=(440, 150)).save(tmp_path / "a.png")
    options = "--json", "--config", config_file("[camera]\nmasks = [[0.5, 0, 0.5, 1]]")
    (still,) = json_lines(signtrack("detect", *options, "--annotate", tmp_path / "out.png", tmp_path / "a.png"))
    assert still["signs"] == [] and np.ptp(cv2.imread(str(tmp_path / "out.png"))[:, 330:]) == 0


def test_a_video_keeps_its_frames_and_their_times(tmp_path):
    times_ms = [index * 33 + 20 * (index > 9) for index in range(40)]
    frames = [frame[:-1, :-1] for frame in approach(disc(80))]
    clip = write_video(tmp_path / "odd.mkv", frames, times_ms, pixel_format="yuv444p")
    printed = json_lines(signtrack("replay", "--json", "--annotate", tmp_path / "drawn.mp4", clip))
    with av.open(str(tmp_path / "drawn.mp4")) as video:
        drawn = list(video.decode(video=0))
    assert [round(frame.time * 1000) for frame in drawn] == times_ms
    first, last = (frame.to_ndarray(format="bgr24") for frame in (drawn[0], drawn[30]))
    box = printed[30]["signs"][0]["box"]
    assert amber_along_the_bottom(last, box) and not amber_along_the_bottom(first, box)


@pytest.mark.parametrize(("command", "name"), [("detect", "a.png"), ("replay", "a.mp4")])
def test_an_input_is_never_overwritten(tmp_path, command, name):
    scenery().save(tmp_path / name, "PNG")
    (tmp_path / "link").symlink_to(tmp_path)
    before, out = (tmp_path / name).read_bytes(), tmp_path / "link" / name
    result = signtrack(command, "--annotate", out, tmp_path / name)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "is an input" in line and out.read_bytes() == before


def test_one_file_cannot_take_several_inputs_or_another_format():
    for out, names in (("o.png", ["a.png", "b.png"]), ("o.mp4", ["a.png"])):
        with pytest.raises(SignTrackError, match="folder"):
            output_paths(out, names, PICTURE_SUFFIXES, ".jpg")


@given(st.lists(st.from_regex(r"(/|\.\./|[ab]/){0,2}[xX](~2)?\.(png|jpg)", fullmatch=True), min_size=1, max_size=6))
def test_every_input_gets_its_own_output_inside_the_folder(names):
    paths = output_paths("out", names, PICTURE_SUFFIXES, ".jpg")
    assert len({str(path).lower() for path in paths}) == len(names)
    assert all(path.parts[0] == "out" and ".." not in path.parts for path in paths)


def test_every_character_of_the_reader_has_its_own_shape():
    characters = [*ALPHABET.replace(" ", ""), "\N{CJK UNIFIED IDEOGRAPH-4E00}"]
    assert len({label(character, 24, GREEN).tobytes() for character in characters}) == len(characters)


@given(st.integers(1, 40), st.integers(1, 40), st.tuples(*[st.floats(0, 60)] * 4), st.text(max_size=9))
def test_any_word_draws_on_any_picture(width, height, box, text):
    canvas = np.zeros((height, width, 3), np.uint8)
    drawn = annotated(canvas, [Word(box=box, text=text + "x", score=1)], [])
    assert drawn.shape == (height, width, 3) and drawn.any()


def piece(left, width=12, height=20, stroke=3, deviation=0, ink=0):
    return [left, 0, left + width, height, stroke, deviation, ink, 128, 128]


def test_each_rejection_names_its_rule():
    shapes = {
        None: {},
        "min_height_px": {"height": 7},
        "min_aspect": {"width": 1},
        "max_aspect": {"width": 60},
        "max_deviation_strokes": {"deviation": 3},
        "min_height_strokes": {"stroke": 15},
        "max_height_strokes": {"stroke": 0.5},
    }
    pieces = np.array([piece(200 * index, **shape) for index, shape in enumerate(shapes.values())], float)
    lettering = judge(pieces, LetterRules(), WordRules(min_letters=2))
    assert [judged.rule for judged in lettering.pieces] == list(shapes)
    assert lettering.words == [((0, 0, 12, 20), "min_letters")]
    framed = np.array([piece(0, 60, 40), piece(5), piece(20), piece(35), piece(300, 44)], float)
    lettering = judge(framed, LetterRules(), WordRules())
    assert [judged.rule for judged in lettering.pieces] == ["max_enclosed", None, None, None, None]
    assert [judged.rule for judged in lettering.words] == [None, "max_mean_aspect"]
    for ink, rules in ((0, []), (90, ["max_colour_distance"])):
        assert keeping_apart(np.array([piece(0), piece(14, ink=ink)], float), LetterRules(), WordRules()) == rules


@pytest.mark.parametrize("detector", ["roi", "swt"])
def test_the_explanation_agrees_with_the_answer(tmp_path, detector):
    roadside(panel("SPEED", "LIMIT", "35"), 120).save(tmp_path / "a.png")
    options = ["--json", "--explain", "--detector", detector, "--annotate", tmp_path]
    (still,) = json_lines(signtrack("detect", *options, tmp_path / "a.png"))
    steps = [step for region in still["regions"] if region["name"][0] == "w" for step in region["steps"]]
    said = [step["says"] for step in steps if step["stage"] == "output" and not step["rejects"]]
    assert len(said) == len(still["words"]) and '"35"' in said
    assert {f'"{word["text"]}"' for word in still["words"] if word["text"]} <= set(said)
    assert (detector == "roi") == any("dark letters: 2 kept" in step["says"] for step in steps)
    assert cv2.imread(str(tmp_path / "a.explained.png")).shape[0] > 450 + 110 * len(said)
