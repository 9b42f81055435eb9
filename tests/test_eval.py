import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import convert

from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.evaluation.clips import clip_figures, judge_clip, score_clips
from edge_app.evaluation.labels import ClipLabel, StillLabel
from edge_app.evaluation.running import measure
from edge_app.evaluation.sets import load_set
from edge_app.evaluation.stills import score_stills
from edge_app.messages import FrameMessage, LimitMessage, Still
from edge_app.vision.faces import Face
from tests.pictures import approach, disc, lettering, roadside, scenery, write_video
from tests.support import json_lines, needs, signtrack

HERE, THERE, ELSEWHERE = [0, 0, 100, 20], [0, 100, 100, 20], [300, 300, 100, 20]
DISC_BOX = [375, 105, 90, 90]


def word(text, box=HERE, **more):
    return {"box": box, "text": text, "score": 1, **more}


def sign(value, box=HERE, kind="speed_limit", **more):
    return {"box": box, "kind": kind, "value": value, "unit": "km/h" if value else None, "score": 1, **more}


def on_stills(*pairs):
    labels = [convert({"image": "a.png", **label}, StillLabel) for label, _ in pairs]
    blank = {"image": "a.png", "words": [], "signs": []}
    return score_stills(labels, [None if found is None else convert(blank | found, Still) for _, found in pairs])


def published(*frames):
    """At ten frames a second."""
    blank = {"status": "tracked", "examined": 0, "blind": False, "words": [], "signs": []}
    return [convert(blank | {"frame": i, "capture_ns": i * 10**8} | f, FrameMessage) for i, f in enumerate(frames)]


def on_a_clip(label, *frames):
    return score_clips([convert(label, ClipLabel)], [published(*frames)])


def numbered(*frames):
    return {"frames": [{"frame": index, **frame} for index, frame in enumerate(frames)]}


def has(figures, **expected):
    assert {name: figures[name] for name in expected} == expected


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_lucas_divides_by_the_box_that_holds_both_and_averages_each_picture_first():
    diagonal = {"words": [word("a", [0, 0, 20, 20])]}, {"words": [word("a", [10, 10, 20, 20])]}
    has(on_stills(diagonal), box_f=0.111)  # IoU would be 0.143
    one_of_two = {"words": [word("a"), word("b", THERE)]}, {"words": [word("a")]}
    no_truth = {"words": []}, {"words": [word("x")]}
    has(on_stills(diagonal, one_of_two, no_truth), box_precision=0.556, box_recall=0.306, box_f=0.389)
    has(on_stills(one_of_two, no_truth), read_recall=0.5, read_precision=0.5)


@pytest.mark.parametrize(
    ("found", "read"),
    [
        (word("dont!"), 1),
        (word("DONE"), 0),
        (word("DONT", [50, 0, 100, 20]), 1),
        (word("DONT", [51, 0, 100, 20]), 0),
        (word("DONT", [0, 0, 100, 120]), 1),
        (word("DONT", [0, 0, 100, 121]), 0),
        (word("DONT", [0, 0, 0, 0]), 0),
    ],
)
def test_a_word_is_read_if_it_is_spelt_in_its_place(found, read):
    has(on_stills(({"words": [word("Don't")]}, {"words": [found]})), words_read=read)


def test_a_find_reads_one_word_and_one_on_an_ignored_word_costs_nothing():
    has(on_stills(({"words": [word("go"), word("go")]}, {"words": [word("go")]})), read_recall=0.5)
    truth = [word("go"), word(None, ignore=True), word(None, THERE, ignore=True)]
    has(on_stills(({"words": truth}, {"words": [word("go"), word("x", THERE)]})), box_f=1, read_precision=1)


def test_precision_is_withheld_where_words_are_left_unlabelled():
    figures = on_stills(({"words": [word("go")], "complete": False}, {"words": [word("go")]}))
    assert figures["box_recall"] == 1 and not figures.keys() & {"box_precision", "box_f", "read_precision"}


def test_a_crop_is_read_whole():
    has(on_stills(({"text": "NO-GO"}, {"words": [word("no"), word("go")]}), ({"text": "GO"}, {})), read_recall=0.5)


@pytest.mark.parametrize(
    ("truth", "found", "right", "wrong"),
    [
        (sign(50), sign(50), 1, 0),
        (sign(50), sign(30), 0, 1),
        (sign(50), sign(50, unit=None), 0, 1),
        (sign(50), sign(50, THERE), 0, 1),
        (sign(50, ignore=True), sign(50), 0, 0),
        (sign(50, ignore=True), sign(30), 0, 1),
        (sign(None, ignore=True), sign(30), 0, 0),
        (sign(None, kind="yield", ignore=True), sign(30), 0, 1),
    ],
)
def test_signs_right_and_wrong(truth, found, right, wrong):
    has(on_stills(({"signs": [truth]}, {"signs": [found]})), signs_right=right, wrong_limits=wrong)


boxes = st.tuples(st.integers(0, 60), st.integers(0, 60), st.integers(1, 40), st.integers(1, 40))
word_lists = st.lists(st.builds(word, st.sampled_from(["a", "B", "c1"]), boxes), min_size=1, max_size=5)


@given(st.lists(st.tuples(word_lists, word_lists), min_size=1, max_size=4))
def test_the_truth_scores_one_and_losing_a_picture_raises_neither_recall_nor_f(cases):
    has(on_stills(*(({"words": truth}, {"words": truth}) for truth, _ in cases)), box_f=1, box_recall=1)
    pairs = [({"words": truth}, {"words": found}) for truth, found in cases]
    whole, lacking = on_stills(*pairs), on_stills((pairs[0][0], None), *pairs[1:])
    assert (lacking["unanswered"], lacking["words"]) == (1, whole["words"])
    assert all(0 <= lacking[name] <= whole[name] <= 1 for name in ("box_f", "box_recall", "read_recall"))


@pytest.mark.parametrize(
    ("labelled", "found", "right", "wrong"),
    [(["wet"], ["unread_plaque"], 1, 0), (["wet"], [], 0, 1), ([], ["times"], 0, 0), (None, ["times"], 1, 0)],
    ids=["kept", "lost", "gained", "not judged"],
)
def test_conditions(labelled, found, right, wrong):
    figures = on_stills(({"signs": [sign(80, conditions=labelled)]}, {"signs": [sign(80, conditions=found)]}))
    has(figures, signs_right=right, wrong_limits=wrong)


def test_a_sign_of_an_absent_kind_is_false():
    found = [sign(None, kind="stop"), sign(None, THERE, "yield")]
    has(on_stills(({"signs": [], "absent": ["stop"]}, {"signs": found})), false_signs=1)


def in_force(label, *values):
    limits = [LimitMessage(state="known" if value else "unknown", value=value, unit="km/h") for value in values]
    return clip_figures(judge_clip(convert(label, ClipLabel), published(*[{}] * len(values)), limits))


@pytest.mark.parametrize(
    ("values", "verdict"),
    [((80, 50), "right"), ((80, None), "safe"), ((80, 80), "wrong"), ((30, 50), "wrong")],
)
def test_a_case(values, verdict):
    label = {"after": [[50, "km/h"], None], "allowed": [[80, "km/h"], [50, "km/h"]]}
    has(in_force(label, *values), cases=1, **{f"cases_{verdict}": 1})


def test_the_shares_of_a_drive_with_the_right_limit_none_and_a_wrong_one():
    stretches = [{"from_frame": 2, "limit": [80, "km/h"]}, {"from_frame": 6, "limit": [50, "km/h"]}]
    figures = in_force({"in_force": stretches, "slack_frames": 1}, None, 80, 80, 80, None, 80, 80, 80, 50, 50)
    has(figures, limit_right=0.7, limit_none=0.2, limit_wrong=0.1)


def test_cases_are_one_file_and_replay_prints_the_limit_that_they_are_judged_by(tmp_path):
    write_video(tmp_path / "a.mp4", approach(disc(80)))
    case = {"video": "a.mp4", "region": "DE", "after": [[80, "km/h"]], "allowed": [[80, "km/h"]]}
    (tmp_path / "labels.jsonl").write_text(json.dumps(case))
    has(json_lines(signtrack("eval", "--json", tmp_path))[-1], cases_right=1, limit_wrong=0)
    frames = json_lines(signtrack("replay", "--json", "--region", "DE", tmp_path / "a.mp4"))
    assert (frames[0]["limit"]["reason"], frames[-1]["limit"]["value"]) == ("no_sign_yet", 80)


def test_a_drive_counts_last_spellings_and_lasting_false_ones():
    label = {"legible": ["Exit", "West", "Ave"], "marginal": ["N"], "captions_below_y": 200}
    steady = [word("EXIT-N", track=1), word("junk", track=2), word("GPS", ELSEWHERE, track=3), word("exit", track=4)]
    frames = [{"words": [*steady, word(text, track=5)]} for text in ("West", "Vest", "Vest")]
    has(on_a_clip(label, *frames), legible=3, read=1, false=1, tracks_on_legible=2)
    has(on_a_clip(label | {"complete": False}, *frames), false=0)


def test_false_signs_are_tracks_that_the_drives_label_contradicts():
    signs = [
        sign(50, track=1),
        sign(80, track=2),
        sign(80, track=3),
        sign(None, kind="stop", track=4),
        sign(None, kind="guide", text="West\nAvf", track=5),
        sign(None, kind="yield", track=6),
    ]
    figures = on_a_clip({"legible": ["West"], "limits": [[50, "km/h"], [30, "km/h"]]}, *[{"signs": signs}] * 20)
    has(figures, limits=2, limits_read=1, wrong_limits=1, false_signs=3, seconds=2, false_signs_per_hour=5400)


def test_mota_and_idf1_count_a_miss_a_false_find_and_a_change_of_id():
    truth = numbered(*[{"words": [word("go", track=7)]}] * 10)
    frames = [{}, *[{"words": [word("go", track=1)]}] * 5, *[{"words": [word("gd", track=2)]}] * 3]
    frames.append({"words": [word(None, track=2), word("x", THERE, track=3)]})
    figures = on_a_clip(truth, *frames)
    has(figures, mota=0.7, idf1=0.5, id_switches=1, box_recall=0.9, box_f=0.867, words=1, words_read=0)
    has(on_a_clip(truth, *frames[:6]), mota=0.5, words_read=1)  # the unanswered frames are missed
    perfect = published(*[{"words": [word("go", track=1)]}] * 10)
    has(score_clips([convert(truth, ClipLabel)] * 2, [published(*frames), perfect]), mota=0.85, idf1=0.75)


def test_a_long_clip_is_scored_in_stretches_that_cut_no_track():
    truth = numbered(*({"words": [word("go", track=frame // 600)]} for frame in range(2400)), {"words": []})
    frames = [{"words": [word("go", track=frame // 200)]} for frame in range(2400)]
    has(on_a_clip(truth, *frames, {}), id_switches=8, idf1=0.333, mota=0.997)


def test_a_clip_with_no_words_or_no_finds():
    has(on_a_clip(numbered({"words": []}), {}), mota=None, idf1=None, id_switches=0)
    has(on_a_clip(numbered({"words": []}), {"words": [word("x", track=1)]}), mota=None, idf1=0)
    has(on_a_clip(numbered({"words": [word("x", track=1)]})), mota=0, idf1=0, unanswered=1)


def test_only_listed_frames_are_judged_and_an_id_is_remembered_while_it_is_hidden():
    seen, hidden = {"words": [word("go", track=1)]}, {"words": [word("go", track=1, ignore=True)]}
    truth = {"frames": [{"frame": 3, **seen}, {"frame": 0, **seen}, {"frame": 1, **hidden}]}
    frames = seen, seen, {"words": [word("x", THERE, track=9)]}, {"words": [word("go", track=2)]}
    has(on_a_clip(truth, *frames), mota=0.5, id_switches=1, box_f=1)


def test_time_to_confirm_runs_from_the_first_scored_frame():
    def truth(*more):
        return numbered(*({"signs": [sign(50, track=1, ignore=frame < 2), *more]} for frame in range(10)))

    right, wrong = {"signs": [sign(50, track=4)]}, {"signs": [sign(30, track=4)]}
    has(on_a_clip(truth(), {}, {}, {}, wrong, wrong, *[right] * 5), confirm_p50_ms=300, wrong_limits=1, false_signs=1)
    has(on_a_clip(truth(), *[right] * 10), confirm_p95_ms=0, false_signs_per_hour=0)
    one_missed = on_a_clip(truth(sign(70, THERE, track=2)), *[right] * 10)
    has(one_missed, sign_recall=0.5, confirm_p50_ms=0, confirm_p95_ms=None)


def test_a_panel_on_labelled_words_is_not_a_false_sign():
    panels = [sign(None, box, "guide", text="West", track=track) for track, box in enumerate((HERE, THERE))]
    has(on_a_clip(numbered({"words": [word("WEST", track=1)], "signs": []}), {"signs": panels}), false_signs=1)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_labels_as_editors_save_them(tmp_path, encoding, newline):
    lines = [json.dumps({"image": name, "text": "Stra\u2028ße"}, ensure_ascii=False) for name in ("a.png", "b\\c.png")]
    (tmp_path / "check.jsonl").write_bytes(newline.join([lines[0], " ", lines[1]]).encode(encoding))
    found = [(label.image, label.text) for label in load_set(tmp_path).stills]
    assert found == [(str(tmp_path / name), "Stra\u2028ße") for name in ("a.png", "b/c.png")]


def test_icdar_2003(tmp_path):
    def tagset(tag):
        return f"""<?xml version="1.0" encoding="ISO-8859-1"?><tagset><image><imageName>day_1/a.JPG</imageName>
            <resolution x="640" y="480" /><taggedRectangles>
            <taggedRectangle x="5.0" y="6.0" width="70.0" height="20.0" offset="0.0" rotation="0.0">{tag}
            </taggedRectangle></taggedRectangles></image></tagset>""".encode("latin-1")

    (tmp_path / "locations.xml").write_bytes(tagset(""))
    (tmp_path / "words.xml").write_bytes(tagset("<tag>£5&amp;up</tag>"))
    (tmp_path / "word.xml").write_text('<imagelist><image file="word/1/1.jpg" tag="Go" /></imagelist>')
    for path, text in ((tmp_path, "£5&up"), (tmp_path / "locations.xml", None)):
        (label,) = load_set(path).stills
        assert label.image == str(tmp_path / "day_1/a.JPG") and label.complete
        assert [(each.box, each.text) for each in label.words] == [((5, 6, 70, 20), text)]
    assert [label.text for label in load_set(tmp_path / "word.xml").stills] == ["Go"]


def test_icdar_2015_with_its_pictures_in_the_next_folder(tmp_path):
    for folder, count in (("training_images", 5), ("test_images", 2), ("test_gt", 0)):
        (tmp_path / folder).mkdir()
        for number in range(count):
            (tmp_path / folder / f"img_{number + 1}.jpg").touch()
    quadrilaterals = "10,20,50,18,52,40,-2,42,1,000,000\r\n1,1,9,1,9,5,1,5,###\r\n"
    (tmp_path / "test_gt/gt_img_1.txt").write_bytes(quadrilaterals.encode("utf-8-sig"))
    (tmp_path / "test_gt/gt_img_2.txt").write_text('4, 5, 24, 15, "Go, now"\n4 5 24 15 "7"\n')
    for path in (tmp_path, tmp_path / "test_gt"):
        first, second = load_set(path).stills
        assert first.image == str(tmp_path / "test_images/img_1.jpg")
        assert [(each.box, each.text, each.ignore) for each in first.words + second.words] == [
            ((-2, 18, 54, 24), "1,000,000", False),
            ((1, 1, 8, 4), None, True),
            ((4, 5, 20, 10), "Go, now", False),
            ((4, 5, 20, 10), "7", False),
        ]
    shutil.copytree(tmp_path / "test_images", tmp_path / "copy")
    with pytest.raises(SignTrackError, match="--media"):
        load_set(tmp_path)
    assert load_set(tmp_path, tmp_path / "copy").stills[0].image == str(tmp_path / "copy/img_1.jpg")


def test_icdar_video(tmp_path):
    points = '<Point x="1" y="2"/><Point x="1" y="12"/><Point x="31" y="2"/><Point x="31" y="12"/>'
    objects = "".join(
        f'<object Transcription="{text}" ID="{track}" Quality="{quality}">{points}</object>'
        for text, track, quality in (
            ("Caña", 1, "HIGH"),
            ("x", 1, "HIGH"),
            ("y", 2, "LOW"),
            ("##DONT#CARE##", 3, "HIGH"),
        )
    )
    frames = f'<Frames><frame ID="1"/><frame ID="2">{objects}</frame></Frames>'
    (tmp_path / "Video_1_2_3_GT.xml").write_text(f'<?xml version="1.0" encoding="us-ascii"?>{frames}', "utf-8")
    (tmp_path / "Video_1_2_3.avi").touch()
    (clip,) = load_set(tmp_path).clips
    assert clip.video == str(tmp_path / "Video_1_2_3.avi") and [frame.frame for frame in clip.frames] == [0, 1]
    assert [(w.box, w.text, w.track) for w in clip.frames[1].words if not w.ignore] == [((1, 2, 30, 10), "Caña", 1)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", "", "holds no labels"),
        ("a.jsonl", '{"image": "a", "text": "b"}\n\n{"image"', "line 3"),
        ("a.jsonl", '{"image": "a", "word": []}', "needs `words`"),
        ("a.jsonl", '{"image": "a", "words": [{"box": [0, 0, -1, 1]}]}', r"words\[0\].box\[2\]"),
        ("a.jsonl", '{"image": "é", "text": ""}', "not UTF-8"),
        ("a.json", '{"format": 2, "legible": []}', "format"),
        ("a.json", '{"legible": [], "region": "Narnia"}', "Narnia"),
        ("a.json", '{"frames": [{"frame": 0, "words": [{"box": [0, 0, 1, 1]}]}]}', "`track`"),
        ("a.json", '{"frames": [{"frame": 0, "words": []}, {"frame": 0, "words": []}]}', "twice"),
        ("a.xml", "<tagset><image>", "line 1"),
        ("a.xml", "<html/>", "not an ICDAR format"),
        ("a.xml", "<tagset><image><imageName>a</imageName><taggedRectangle/></image></tagset>", "has no x"),
        ("gt_a.txt", "1,2,3,4,5,six", "line 1: expected"),
        ("a.csv", "", "not a label file"),
    ],
)
def test_a_bad_label_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / "a.png").touch()
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    with pytest.raises(SignTrackError, match=f"{name}.*{cause}"):
        load_set(tmp_path / name)


@pytest.fixture
def stills(tmp_path):
    roadside(disc(80)).save(tmp_path / "limit.png")
    lettering("EXIT").save(tmp_path / "exit.png")
    return write_lines(
        tmp_path / "check.jsonl",
        {"image": "limit.png", "signs": [sign(80, DISC_BOX)]},
        {"image": "exit.png", "words": [word("Exit", [100, 28, 120, 42])]},
    )


def test_eval_scores_what_detect_prints(stills):
    result = signtrack("eval", stills.parent, "--json", "--region", "DE", "--threads", 1, "--detector", "roi")
    (figures,) = json_lines(result)
    assert (result.returncode, result.stderr.splitlines()) == (0, ["picture 1 of 2", "picture 2 of 2"])
    has(figures, images=2, unanswered=0, sign_recall=1, wrong_limits=0, read_recall=1, faults=[])
    labels = load_set(stills).stills
    answers = json_lines(signtrack("detect", "--json", "--region", "DE", *(label.image for label in labels)))
    has(figures, **score_stills(labels, convert(answers, list[Still])))


def test_a_terminal_gets_a_bar_and_a_limit_without_a_unit_gets_a_hint(stills):
    far, near = pty.openpty()
    command = [sys.executable, "-m", "edge_app", "eval", stills]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=near, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(near)
        shown = b""
        with suppress(OSError), open(far, "rb", 0) as terminal:  # noqa: PTH123
            while chunk := terminal.read(4096):
                shown += chunk
        rows = [line.split()[:2] for line in process.stdout.read().decode().splitlines()]
    assert b"1/2" in shown and b"give --region" in shown
    assert ["wrong_limits", "1"] in rows and ["read_recall", "1.000"] in rows


def test_bad_pictures_are_named_and_count_as_missed(stills):
    (stills.parent / "cut.png").write_bytes((stills.parent / "limit.png").read_bytes()[:900])
    write_lines(stills, *({"image": f"{name}.png", "signs": [sign(80, DISC_BOX)]} for name in ("gone", "limit", "cut")))
    result = signtrack("eval", stills, "--json", "--region", "DE")
    (figures,) = json_lines(result)
    has(figures, images=3, unanswered=2, sign_recall=0.333)
    assert result.returncode == 1 and "gone.png: No such file" in result.stderr and "cut.png: damaged" in result.stderr
    assert [f"signtrack: {fault}" for fault in figures["faults"]] == result.stderr.splitlines()[-2:]
    with pytest.raises(SignTrackError, match=r"gone\.png"):
        measure(load_set(stills), Config())


def test_a_bad_request_gets_one_line_before_any_work(stills, tmp_path):
    (tmp_path / "empty").mkdir()
    for arguments, cause in (
        ([tmp_path / "nowhere"], "No such file"),
        ([tmp_path / "empty"], "no labels here"),
        ([stills, "--html", tmp_path / "nowhere/a.html"], "folder that exists"),
    ):
        result = signtrack("eval", *arguments)
        (line,) = result.stderr.splitlines()
        assert (result.returncode, result.stdout) == (1, "") and cause in line


@pytest.fixture
def clips(tmp_path):
    """The disc of `approach`, labelled frame by frame, in a file whose name could pass for a GStreamer pipeline."""
    write_video(tmp_path / "a ! b.mp4", approach(disc(80)))
    zooms = [1 / (1 - 0.8 * frame / 39) for frame in range(40)]
    discs = [sign(80, [320 + 59 * z, 180 - 23 * z, 22 * z, 22 * z], track=1) for z in zooms]
    write_lines(tmp_path / "a ! b.json", {"region": "DE"} | numbered(*({"signs": [each]} for each in discs)))
    return tmp_path


def test_a_folder_of_clips_with_one_missing_and_one_cut(clips):
    whole = write_video(clips / "cut.mp4", approach(disc(80))[:12]).read_bytes()
    (clips / "cut.mp4").write_bytes(whole[: len(whole) * 9 // 10])
    for name in ("cut", "gone"):
        write_lines(clips / f"{name}.json", {"legible": ["EXIT"], "limits": [[50, "km/h"]]})
    result = signtrack("eval", clips, "--json")
    good, cut, gone, total = json_lines(result)
    has(good, frames=40, sign_recall=1, wrong_limits=0, unanswered=0, seconds=1.3)
    assert 0 < good["confirm_p50_ms"] <= 1300
    assert "truncated" in cut["faults"][0] and "gone.mp4: No such file" in gone["faults"][0]
    has(total, clips=3, unanswered=2, legible=2, limits=2, limits_read=0, signs_right=1)
    assert result.returncode == 1


def test_region_overrides_a_clips_own_and_the_gallery_shows_the_frame(clips):
    result = signtrack("eval", clips / "a ! b.mp4", "--json", "--region", "GB", "--html", clips / "page.html")
    has(json_lines(result)[0], signs_right=0, wrong_limits=1, confirm_p50_ms=None)
    page = (clips / "page.html").read_text()
    assert "speed_limit 80 mph" in page and page.count("data:image/jpeg") == 2


def test_labels_past_the_end_of_a_video_are_a_fault_and_a_missing_model_is_no_score(clips, config_file):
    write_lines(clips / "a ! b.json", {"frames": [{"frame": 40, "words": []}]})
    with pytest.raises(SignTrackError, match="ends at frame 39, but 40 is labelled"):
        measure(load_set(clips), Config())
    result = signtrack("eval", clips, "--config", config_file('[models]\nfolder = "none"'))
    assert (result.returncode, result.stdout) == (1, "") and "roi.onnx" in result.stderr


@needs(shutil.which("chromium"), "chromium")
def test_the_gallery_needs_no_other_file_and_keeps_text_as_text(stills, tmp_path):
    from playwright.sync_api import sync_playwright

    markup = '"><img src=x onerror="document.title=1">'
    scenery().save(tmp_path / f"{markup}.png")
    write_lines(
        stills,
        {"image": f"{markup}.png", "words": [word(markup)]},
        {"image": "exit.png", "words": [word("EDIT", [100, 28, 120, 42])]},
        {"image": "limit.png", "signs": [sign(60, DISC_BOX)]},
        {"image": "<b>gone.png", "text": "Go"},
    )
    signtrack("eval", stills, "--region", "DE", "--html", tmp_path / "page.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "page.html").as_uri())
        kinds = ["wrong limits: 1", "missed signs: 1", "misread words: 1", "missed words: 2"]
        assert page.locator("nav a").all_text_contents() == kinds
        assert markup in page.locator("bdi").all_text_contents() and "<b>gone.png" in page.inner_text("ul")
        assert page.locator("img, script, link").count() == 0
        assert page.locator('svg image[href^="data:image/jpeg"]').count() == page.locator("svg").count() == 4


def test_rendered_truth_is_where_the_pixels_are_and_knows_what_is_hidden():
    drive = pytest.importorskip("scripts.rendering.drive", reason="needs the train extra")
    from scripts.rendering.drive_truth import frame_label
    from scripts.rendering.sprite import Sprite, corners

    red, grey = Sprite.blank(100, 100, Face.NOT_A_SIGN), Sprite.blank(100, 100, Face.NOT_A_SIGN)
    red.polygon(corners(10, 30, 90, 70), (0, 0, 255))
    red.words.append(("GO", corners(10, 30, 90, 70)))
    grey.board(0, 1, (90, 90, 90))
    board = drive.Prop(red, 2.0, 1.0, 1.3, 10)
    for ahead, is_hidden in ((12, False), (8, True)):
        props = [board, drive.Prop(grey, 1.0, 0.8, 1.3, ahead)]
        (shot,) = drive.shots(Random(1), drive.open_road((640, 360)), props, 0, 1 / 30, roughness=9)
        (label,) = frame_label(0, shot, props).words
        rows, columns = ((shot.bgr[..., 2] > 180) & (shot.bgr[..., 1] < 90)).nonzero()
        painted = (columns.min(), rows.min(), columns.max() + 1 - columns.min(), rows.max() + 1 - rows.min())
        assert label.box == pytest.approx(painted, abs=2.5) and label.ignore == is_hidden
