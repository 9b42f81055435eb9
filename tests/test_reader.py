import itertools

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from edge_app.assets import MODELS
from edge_app.errors import SignTrackError
from edge_app.inference import Model
from edge_app.picture import Picture
from edge_app.reading.alphabet import ALPHABET, FOREIGN
from edge_app.reading.ctc import Decoder, spelling_probability
from edge_app.reading.joining import join_fragments
from edge_app.reading.lexicon import Lexicon
from edge_app.reading.paddle import PaddleReader
from edge_app.reading.reader import ShippedReader
from edge_app.reading.rereading import reread
from edge_app.tracking.votes import WordRecord
from edge_app.vision.findings import WordRegion
from tests.pictures import bgr, lettering
from tests.test_swt import ink_box


@pytest.fixture(scope="module")
def reader():
    return ShippedReader(Model(MODELS / "reader.onnx"))


def read(reader, pixels):
    return reader.read(Picture.from_bgr(pixels), WordRegion(ink_box(pixels), 0.9))


def beliefs(*columns):
    """Each column maps characters to probabilities; blanks go between."""
    table = np.zeros((2 * len(columns), len(ALPHABET) + 1), np.float32)
    for index, column in enumerate(columns):
        for character, probability in (column if isinstance(column, dict) else {column: 1}).items():
            table[2 * index, ALPHABET.index(character) + 1] = probability
    table[:, 0] = 1 - table.sum(1)
    return table


@given(st.integers(0, 1000), st.lists(st.integers(1, 2), min_size=1, max_size=3))
def test_the_forward_sum_is_the_sum_over_all_alignments(seed, codes):
    table = np.random.default_rng(seed).dirichlet(np.ones(3), 5).astype(np.float32)
    paths = [p for p in itertools.product(range(3), repeat=5) if [c for c, _ in itertools.groupby(p) if c] == codes]
    expected = sum(table[range(5), path].prod() for path in paths)
    assert spelling_probability(table.astype(float), np.array(codes)) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("text", ["Harbor", "EXIT", "42", "60", "90", "7:30", "1/2"])
@pytest.mark.parametrize(("ink", "paper"), [("black", "white"), ("white", "navy")])
def test_reads_both_polarities_the_right_way_up(reader, text, ink, paper):
    (word,) = read(reader, bgr(lettering(text, ink=ink, paper=paper)))
    assert word.text == text
    assert word.confidence > 0.6


def test_a_space_splits_the_box(reader):
    left, right = read(reader, bgr(lettering("Main  Street", (420, 96))))
    assert (left.text, right.text) == ("Main", "Street")
    assert left.box[0] + left.box[2] < right.box[0]
    assert all(type(value) is float for value in right.box[:1])  # msgspec cannot encode NumPy's scalars


def test_another_script_is_left_unread():
    assert Decoder(ALPHABET)(beliefs("C", "T", {FOREIGN: 0.6, "O": 0.4}))[0].text is None


def test_legends_settle_a_close_call_but_overrule_nothing_and_never_touch_numbers():
    decode = Decoder(ALPHABET, ["SPEED", "35000"])
    assert decode(beliefs("S", "P", {"C": 0.7, "E": 0.3}, "E", "D"))[0].text == "SPEED"
    assert decode(beliefs("S", "P", "E", {"N": 0.99, "E": 0.01}, "D"))[0].text == "SPEND"
    assert decode(beliefs({"8": 0.6, "3": 0.4}, *"5000"))[0].text == "85000"


@given(st.integers(0, 1000), st.sets(st.text("AB", min_size=1, max_size=4), min_size=1))
def test_the_lexicon_search_gives_every_word_its_forward_sum(seed, words):
    table, codes = np.random.default_rng(seed).dirichlet(np.ones(3), 6), {"A": 1, "B": 2}
    expected = {word: spelling_probability(table, np.array([codes[c] for c in word])) for word in words}
    found = Lexicon(sorted(words), [0] * len(words), codes).candidates(table, 1.0)
    assert {w: p for w, (p, _) in found.items()} == pytest.approx({w: p for w, p in expected.items() if p >= 1e-3})


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        ((*"Cof", {"i": 0.7, "f": 0.3}, *"ee"), "Coffee"),
        ((*"Wieke", {"n": 0.97, "d": 0.03}), "Wieken"),
        (({"5": 0.6, "S": 0.4}, *"TON"), "5TON"),
        (({"1": 0.6, "T": 0.4}, {"0": 0.6, "O": 0.4}, {"0": 0.6, "O": 0.4}), "100"),
    ],
)
def test_common_words_mend_a_slip_but_leave_names_and_numbers(columns, text):
    assert Decoder(ALPHABET, common_words=True)(beliefs(*columns))[0].text == text


def test_a_faint_space_parts_two_known_words_but_not_one():
    decode = Decoder(ALPHABET, common_words=True)
    assert [word.text for word in decode(beliefs(*"DAYS", {" ": 0.2}, *"INN"))] == ["DAYS", "INN"]
    assert [word.text for word in decode(beliefs(*"AIR", {" ": 0.2}, *"PORT"))] == ["AIRPORT"]


def look(text, height, confidence=0.95):
    return WordRegion((0, 0, 3 * height, height), 0.9, was_read=True, text=text, confidence=confidence, sharpness=0.7)


def test_one_look_is_not_enough_and_near_looks_outvote_far_ones():
    record = WordRecord()
    record.add(look("85", 8))
    assert record.text is None
    for height in (18, 20):
        record.add(look("35", height, 0.99))
    assert (record.text, record.settled) == ("35", False)
    record.add(look("35", 22, 0.99))
    assert record.settled


def test_only_large_gibberish_counts_against_a_word():
    small, large = WordRecord(), WordRecord()
    for text in ("xq", "lIl", "", "w"):
        small.add(look(text, 7, 0.05))
        large.add(look(text, 20, 0.05))
    assert (small.is_withheld, large.is_withheld) == (False, True)


@pytest.fixture
def paddle_folder(tmp_path):
    """A recogniser in PP-OCR's format that spells its first character for red and its second for blue."""
    weights = np.zeros((4, 3, 48, 8), np.float32)
    weights[1, 2] = weights[2, 0] = 0.05
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["c"], strides=[48, 8]),
        helper.make_node("Squeeze", ["c", "axis"], ["s"]),
        helper.make_node("Transpose", ["s"], ["t"], perm=[0, 2, 1]),
        helper.make_node("Softmax", ["t"], ["y"]),
    ]
    tensors = [
        helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in (("x", ["n", 3, 48, "w"]), ("y", None))
    ]
    constants = [numpy_helper.from_array(weights, "w"), numpy_helper.from_array(np.array([2]), "axis")]
    graph = helper.make_graph(nodes, "rec", tensors[:1], tensors[1:], constants)
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), tmp_path / "rec.onnx"
    )
    (tmp_path / "keys.txt").write_bytes("\ufeff东\r\n西\r\n".encode())
    return tmp_path


def test_a_users_recogniser_spells_with_its_own_characters(paddle_folder):
    pixels = np.zeros((40, 160, 3), np.uint8)
    pixels[:, :80, 2] = pixels[:, 80:, 0] = 255
    (word,) = PaddleReader(paddle_folder, 1).read(Picture.from_bgr(pixels), WordRegion((10, 5, 140, 30), 0.9))
    assert word.text == "东西"


def test_a_recogniser_with_its_characters_in_its_metadata_loads_as_it_comes(paddle_folder):
    model = onnx.load(paddle_folder / "rec.onnx")
    helper.set_model_props(model, {"character": "Ж\nЯ"})
    onnx.save(model, paddle_folder / "rec.onnx")
    (paddle_folder / "keys.txt").rename(paddle_folder / "LICENSE.txt")
    pixels = np.zeros((40, 160, 3), np.uint8)
    pixels[:, :80, 2] = pixels[:, 80:, 0] = 255
    (word,) = PaddleReader(paddle_folder, 1).read(Picture.from_bgr(pixels), WordRegion((10, 5, 140, 30), 0.9))
    assert word.text == "ЖЯ"


def test_a_recogniser_without_characters_is_refused(paddle_folder):
    (paddle_folder / "keys.txt").unlink()
    with pytest.raises(SignTrackError, match=r"no characters in its metadata, and no \.txt list"):
        PaddleReader(paddle_folder, 1)


def test_a_character_list_of_the_wrong_length_is_refused(paddle_folder):
    (paddle_folder / "keys.txt").write_text("\n".join("abcdefg"))
    with pytest.raises(SignTrackError, match=r"lists 7 characters, but rec\.onnx has 4 outputs"):
        PaddleReader(paddle_folder, 1)


def test_doubtful_reads_that_agree_letter_by_letter_spell_a_word_but_never_a_number():
    word, number = WordRecord(), WordRecord()
    for text in ("Harbar", "Harbor", "Hcrbor", "Narbor", "Harhor"):
        word.add(look(text, 10, 0.45))
    for text in ("1200", "1300", "1208", "7200", "1280"):
        number.add(look(text, 10, 0.45))
    assert (word.text, number.text) == ("Harbor", None)


def test_a_word_with_no_contrast_in_grey_is_read_by_its_colour(reader):
    region = WordRegion(ink_box(bgr(lettering("Market"))), 0.9)
    picture = Picture.from_bgr(bgr(lettering("Market", ink=(210, 40, 40), paper=(30, 128, 60))))
    first = reader.read(picture, region)
    assert [word.text for word in first] != ["Market"]
    assert [word.text for word in reread(reader, picture, region, first)] == ["Market"]


@pytest.mark.parametrize(
    ("text", "cuts", "expected"), [("Harbour", (0.6, 0.4), ["Harbour"]), ("30 50", (0.45, 0.55), ["30", "50"])]
)
def test_overlapping_pieces_are_one_word_and_neighbours_stay_two(reader, text, cuts, expected):
    pixels = bgr(lettering(text))
    picture, (x, y, width, height) = Picture.from_bgr(pixels), ink_box(pixels)
    boxes = (x, y, cuts[0] * width, height), (x + cuts[1] * width, y, (1 - cuts[1]) * width, height)
    pieces = [word for box in boxes for word in reader.read(picture, WordRegion(box, 0.9))]
    assert [word.text for word in join_fragments(reader, picture, pieces)] == expected
