import re

import pytest
from msgspec.structs import replace

from edge_app.countries import country_code, speed_unit
from edge_app.errors import SignTrackError
from edge_app.messages import Measure
from edge_app.signs.meaning import Interpreter, says_something
from edge_app.signs.plaques import with_marks_read
from edge_app.signs.rules import load_rules
from edge_app.vision.faces import Face, Mark
from edge_app.vision.findings import Findings, MarkRegion, SignRegion, WordRegion

WHITE, YELLOW, GREEN, RED = (200, 128, 128), (190, 45, 155), (80, 120, 90), (80, 110, 200)
ORANGE = (150, 60, 185)


def board(lines, face=None, number=None, paper=WHITE, x=300, top=100, confidence=0.99):
    """`lines` are separated by |, and ? is a line that was not read."""
    words, y = [], top + 6
    for line in filter(None, lines.split("|")):
        height = 30 if line.isdigit() else 10
        widths = [0.7 * height * max(len(word), 4 * (word == "?")) for word in line.split()]
        left = x - (sum(widths) + 4 * (len(widths) - 1)) / 2
        for word, width in zip(line.split(), widths, strict=True):
            text = None if word == "?" else word
            words.append(WordRegion((left, y, width, height), 0.9, paper=paper, text=text, confidence=confidence))
            left += width + 4
        y += height + 4
    height = 70 if face is Face.ROUND_LIMIT or not words else y - top + 2
    return Findings(
        words, [SignRegion((x - 35, top, 70, height), face, 0.99, number, 0.99, paper, True)] if face else []
    )


def signs(*boards, region=None, rules=()):
    findings = Findings([w for b in boards for w in b.words], [s for b in boards for s in b.signs])
    findings = with_marks_read(findings)
    return [m.sign for m in Interpreter(load_rules(rules), region)(findings, (640, 480)) if says_something(m.sign)]


def limits(*boards, region=None):
    return [(s.value, s.unit, s.conditions) for s in signs(*boards, region=region) if s.kind == "speed_limit"]


@pytest.mark.parametrize(
    ("findings", "expected"),
    [
        (board("SPEED|LIMIT|35"), ("speed_limit", 35, "mph")),
        (board("?|?|35", Face.SPEED_LIMIT_PANEL, 35), ("speed_limit", 35, "mph")),
        (board("MAXIMUM|80"), ("speed_limit", 80, "km/h")),
        (board("MAXIMUM|80", Face.SPEED_LIMIT_PANEL, 80), ("speed_limit", 80, "km/h")),
        (board("50", Face.ROUND_LIMIT, 50), ("speed_limit", 50, None)),
        (board("35|MPH", paper=YELLOW), ("speed_advisory", 35, "mph")),
        (board("SPEED|LIMIT|35|AHEAD"), ("speed_limit_ahead", 35, "mph")),
        (board("SPEED|LIMIT|35", Face.LIMIT_AHEAD, 35, YELLOW), ("speed_limit_ahead", 35, "mph")),
        (board("END|SPEED|LIMIT|35", Face.SPEED_LIMIT_PANEL, 35), ("speed_limit_end", None, None)),
        (board("60", Face.LIMIT_END), ("speed_limit_end", None, None)),
        (board("MINIMUM|SPEED|40", Face.SPEED_LIMIT_PANEL, 40), ("text", None, None)),
        (board("YOUR|SPEED|45", Face.SPEED_LIMIT_PANEL, 45), ("text", None, None)),
        (board("WEIGHT|LIMIT|10|TONS", Face.SPEED_LIMIT_PANEL, 10), ("weight_limit", None, None)),
        (board("MAXIMUM|10|tonnes"), ("weight_limit", None, None)),
        (board("12'-6\"", paper=YELLOW), ("height_limit", None, None)),
        (board("EXIT|45", Face.SPEED_LIMIT_PANEL, 45), ("exit", None, None)),
        (board("55", Face.ROUTE, 55), ("route", None, None)),
        (board("55"), ("text", None, None)),
        (board("ONLY|$25"), ("text", None, None)),
        (board("STOP", paper=RED), ("stop", None, None)),
        (board("BUS|STOP"), ("text", None, None)),
        (board("YIELD"), ("yield", None, None)),
        (board("DO NOT|ENTER"), ("no_entry", None, None)),
        (board("Foster Ave", paper=GREEN), ("street_name", None, None)),
        (board("Assen|Ommen", paper=GREEN), ("guide", None, None)),
        (board("NO|PARKING"), ("parking", None, None)),
        (board("ROAD|WORK|AHEAD"), ("road_work", None, None)),
        (board("DETOUR"), ("detour", None, None)),
    ],
)
def test_kinds_values_and_units(findings, expected):
    assert [(sign.kind, sign.value, sign.unit) for sign in signs(findings)] == [expected]


def test_lines_come_in_reading_order_whatever_order_they_were_found_in():
    findings = board("Harbor Bridge|Next Right", paper=GREEN)
    assert signs(replace(findings, words=findings.words[::-1]))[0].text == "Harbor Bridge\nNext Right"


@pytest.mark.parametrize(("region", "unit"), [("DE", "km/h"), ("GB", "mph"), ("MM", None), (None, None)])
def test_only_the_country_gives_a_disc_its_unit(region, unit):
    assert limits(board("50", Face.ROUND_LIMIT, 50), region=region) == [(50, unit, [])]


@pytest.mark.parametrize(
    ("lines", "region", "expected"),
    [
        ("SPEED|LIMIT|50", None, (50, "mph", [])),
        ("SPEED|LIMIT|50", "CA", (50, "mph", [])),
        ("SPEED|LIMIT|50", "AU", (50, "km/h", [])),
        ("SPEED|LIMIT|60|km/h", "US", (60, "km/h", [])),
        ("SPEED|35", "US", (35, "mph", [])),
        ("MAXIMUM|SPEED|65", None, (65, "mph", [])),
        ("MAXIMUM|80", "CA", (80, "km/h", [])),
        ("TRUCKS|55|MAXIMUM", "US", (55, "mph", ["trucks"])),
    ],
)
def test_a_printed_unit_wins_and_a_legend_implies_one_only_where_it_does(lines, region, expected):
    assert limits(board(lines), region=region) == [expected]


def marked(findings, *marks):
    """As the post net leaves a face."""
    return replace(findings, signs=[replace(findings.signs[0], marks=list(marks), limit_belief=0.99)])


def under(kind, rows=1, confidence=0.99):
    return MarkRegion((0.25, 1.1, 0.5, 0.2 * rows), kind, 0.99, confidence)


def test_a_unit_on_a_disc_wins_and_where_miles_are_the_rule_it_must_be_read():
    unit = MarkRegion((0.3, 0.57, 0.4, 0.15), Mark.UNIT, 0.99)
    assert limits(marked(board("80|km/h", Face.ROUND_LIMIT, 80), unit), region="GB") == [(80, "km/h", [])]
    assert limits(marked(board("80|?", Face.ROUND_LIMIT, 80), unit), region="GB") == []
    assert limits(marked(board("80|?", Face.ROUND_LIMIT, 80), unit), region="IE") == [(80, "km/h", [])]


@pytest.mark.parametrize(
    ("words", "mark", "conditions"),
    [
        ("RAPPEL", under(Mark.PRINT), []),
        ("PHOTO|ENFORCED", under(Mark.PRINT, 2), []),
        ("END|SCHOOL|ZONE", under(Mark.PRINT, 3), []),
        ("", under(Mark.CAMERA), []),
        ("bei Schnee", under(Mark.PRINT), ["snow"]),
        ("WHEN|WORKERS|PRESENT", under(Mark.PRINT, 3), ["workers_present"]),
        ("", under(Mark.LORRY), ["trucks"]),
        ("", under(Mark.ARROW_ASIDE), ["arrow"]),
        ("RAMP", under(Mark.PRINT), ["unknown_plaque"]),
        ("Except|buses", under(Mark.PRINT, 2), ["buses", "exception"]),
        ("", under(Mark.SYMBOL), ["unknown_plaque"]),
        ("", under(Mark.PRINT), ["unread_plaque"]),
        ("", under(Mark.LORRY, confidence=0.5), ["unread_plaque"]),
        ("RAPPEL", under(Mark.PRINT, 3), ["unread_plaque"]),
    ],
)
def test_whatever_is_not_known_to_be_harmless_is_a_condition(words, mark, conditions):
    limit = marked(board("60", Face.ROUND_LIMIT, 60), mark)
    assert limits(limit, board(words, top=173), region="DE") == [(60, "km/h", conditions)]


@pytest.mark.parametrize(
    ("face", "legend", "region", "kind"),
    [
        (Face.BLACK_RING, "AHEAD", "AU", "speed_limit_ahead"),
        (Face.BLACK_RING, "END", "AU", "speed_limit_end"),
        (Face.BLACK_RING, "", "AU", "text"),
        (Face.BLACK_RING, "", "CN", "speed_limit_end"),
        (Face.ROUND_LIMIT, "END", "AU", "speed_limit_end"),
        (Face.STRUCK_LIMIT, "", "DE", "text"),
    ],
)
def test_a_sign_that_says_not_this_number(face, legend, region, kind):
    disc = board("60", Face.ROUND_LIMIT, 60)
    disc = marked(replace(disc, signs=[replace(disc.signs[0], face=face)]), *[under(Mark.PRINT)] * bool(legend))
    assert signs(disc, board(legend, top=173), region=region)[0].kind == kind


@pytest.mark.parametrize(
    "findings",
    [
        board("MAXIMUM|80", paper=ORANGE),
        board("ZONE|30"),
        board("?|80", Face.MINIMUM, 80),
        board("80", Face.ROUND_LIMIT, 30),
    ],
    ids=["orange", "no face", "minimum or maximum", "opinions differ"],
)
def test_what_may_be_a_limit_is_in_doubt(findings):
    (meaning,) = Interpreter(load_rules(), "CA")(findings, (640, 480))
    assert meaning.in_doubt and meaning.sign.kind != "speed_limit"


def test_a_clear_number_on_a_face_that_is_less_likely_a_limit_than_not_is_still_in_doubt():
    findings = board("50", Face.ROUTE, 50)
    findings = replace(findings, signs=[replace(findings.signs[0], face_confidence=0.6, limit_belief=0.4)])
    (meaning,) = Interpreter(load_rules(), "DE")(findings, (640, 480))
    assert meaning.in_doubt


def test_a_units_mark_that_runs_below_the_face_hides_a_plate():
    unit = MarkRegion((0.2, 0.7, 0.6, 0.6), Mark.UNIT, 0.99)
    assert limits(marked(board("80", Face.ROUND_LIMIT, 80), unit), region="DE") == [(80, "km/h", ["unread_plaque"])]


def test_a_stray_letter_does_not_make_hours_of_a_limit():
    assert limits(board("MAXIMUM|80 h", Face.MAXIMUM_PANEL, 80), region="CA") != [(80, "km/h", ["times"])]


def test_km_on_the_disc_itself_is_no_distance():
    assert limits(board("80|km", Face.ROUND_LIMIT, 80), region="DE") == [(80, "km/h", [])]


def test_a_board_far_larger_than_a_limit_does_not_picture_it():
    disc = board("80", Face.ROUND_LIMIT, 80)
    disc.signs.append(SignRegion((100, 0, 450, 400), Face.SYMBOL, 0.8))
    assert limits(disc, region="DE") == [(80, "km/h", [])]


def test_country_codes():
    assert speed_unit(country_code(" jp ")) == "km/h"
    with pytest.raises(SignTrackError, match="the United Kingdom is GB"):
        country_code("uk")


@pytest.mark.parametrize(
    "findings",
    [
        board("80", Face.ROUND_LIMIT, 30),
        board("SPEED|LIMIT|5", Face.OBSCURED_LIMIT),
        board("SPEED|LIMIT|4"),
        board("SPEED|LIMIT|120"),
        board("SPEED|LIMIT|35", confidence=0.7),
        board("20", Face.ROUND_LIMIT, 20, x=22),
        board("", Face.ROUND_LIMIT, 20, x=15),
    ],
    ids=["opinions differ", "hidden", "not a legal value", "too fast for mph", "unsure", "cut", "cut and unread"],
)
def test_a_doubtful_number_is_not_guessed(findings):
    assert limits(findings) == []


def test_a_disc_without_a_red_rim_is_a_wheel_or_a_route_marker():
    (disc,) = board("", Face.ROUND_LIMIT, 60).signs
    assert limits(Findings([], [disc])) == [(60, None, [])]
    assert limits(Findings([], [replace(disc, has_red_rim=False)])) == []


def test_a_number_off_the_centre_line_has_lost_a_digit():
    *legend, number = board("SPEED|LIMIT|5").words
    assert limits(Findings([*legend, replace(number, box=(302, *number.box[1:]))])) == []


@pytest.mark.parametrize(
    ("plaque", "top", "conditions"),
    [
        ("SCHOOL", 74, ["school"]),
        ("WHEN|FLASHING", 180, ["when_flashing"]),
        ("22-6 h", 180, ["times"]),
        ("WORK ZONE", 74, []),
        ("?", 180, ["unread_plaque"]),
    ],
)
def test_plaques_stay_attached(plaque, top, conditions):
    limit = board("SPEED|LIMIT|25", Face.SPEED_LIMIT_PANEL, 25)
    assert limits(limit, board(plaque, Face.LETTERED_PANEL, top=top)) == [(25, "mph", conditions)]


def test_a_second_limit_on_the_post_or_the_board_leaves_the_first_general():
    expected = [(65, "mph", []), (55, "mph", ["trucks"])]
    assert limits(board("SPEED|LIMIT|65|TRUCKS|55")) == expected
    assert (
        sorted(
            limits(
                board("SPEED|LIMIT|65", Face.SPEED_LIMIT_PANEL, 65), board("TRUCKS|55", Face.LETTERED_PANEL, top=174)
            )
        )[::-1]
        == expected
    )
    assert limits(board("SPEED|LIMIT|65|MINIMUM|45")) == expected[:1]


def test_a_row_of_discs_is_a_lorrys_stickers():
    assert limits(*(board(str(v), Face.ROUND_LIMIT, v, x=x) for v, x in ((60, 200), (80, 285), (90, 370)))) == []
    assert len(limits(*(board(str(v), Face.ROUND_LIMIT, v, x=x) for v, x in ((60, 200), (80, 400))))) == 2


def test_the_limit_pictured_on_a_warning_diamond_is_not_in_force():
    diamond = Findings([], [SignRegion((200, 40, 200, 200), Face.LIMIT_AHEAD, 0.99, 35, 0.99, YELLOW)])
    assert [s.kind for s in signs(diamond, board("SPEED|LIMIT|35", Face.SPEED_LIMIT_PANEL, 35))] == [
        "speed_limit_ahead"
    ]


def test_users_extend_the_rules(tmp_path):
    path = tmp_path / "rules.toml"
    path.write_text(
        "[conditions]\nschool = 'SKOLE'\n[[sign]]\nkind = 'Speed_Limit'\ntext = 'FART \\d+'\nspeed = 'km/h'\n"
    )
    (sign,) = signs(board("SKOLE|FART|30"), rules=[path])
    assert (sign.kind, sign.value, sign.unit, sign.conditions) == ("speed_limit", 30, "km/h", ["school"])
    assert signs(board("SCHOOL|SPEED|LIMIT|20"), rules=[path])[0].conditions == ["school"]
    path.write_text("[[sign]]\nkind = 'stop'\ntext = '('\n")
    with pytest.raises(SignTrackError, match="not a regular expression"):
        load_rules([path])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("school = ''", "conditions.school, '', matches every sign"),
        ("school = 'SKOLE|'", "conditions.school, 'SKOLE|', matches every sign"),
        ('school = "\\bSKOLE\\b"', "conditions.school has \\b in double quotes"),
    ],
)
def test_a_pattern_that_would_mislead_is_refused_by_name(tmp_path, line, cause):
    (tmp_path / "rules.toml").write_text(f"[conditions]\n{line}\n")
    with pytest.raises(SignTrackError, match=re.escape(cause)):
        load_rules([tmp_path / "rules.toml"])


def test_a_pattern_may_have_flags(tmp_path):
    (tmp_path / "rules.toml").write_text("[conditions]\nschool = '(?i)skole'\n")
    assert signs(board("SKOLE|SPEED|LIMIT|20"), rules=[tmp_path / "rules.toml"])[0].conditions == ["school"]


@pytest.mark.parametrize(
    ("lines", "face", "expected"),
    [
        ("3,60 m", Face.HEIGHT_LIMIT, Measure(3.6, "m")),
        ("12'-6\"", Face.HEIGHT_LIMIT, Measure(12.5, "ft")),
        ("7.5t", Face.WEIGHT_LIMIT, Measure(7.5, "t")),
        ("20 t", Face.ROUND_LIMIT, Measure(20, "t")),
        ("WEIGHT|LIMIT|10|TONS", None, Measure(10, "ton")),
        ("2,1m", Face.WIDTH_LIMIT, Measure(2.1, "m")),
        ("38m", Face.HEIGHT_LIMIT, None),
    ],
)
def test_a_size_or_weight_limit_carries_its_figure_if_that_is_plausible(lines, face, expected):
    assert [(sign.measure, sign.value) for sign in signs(board(lines, face))] == [(expected, None)]


@pytest.mark.parametrize(("confidence", "kind"), [(0.75, "speed_limit_end"), (0.99, "text")])
def test_an_end_whose_stripe_is_read_as_a_per_cent_sign_is_never_harmless(confidence, kind):
    findings = board("2%", Face.LIMIT_END, confidence=confidence)
    findings.signs[0] = replace(findings.signs[0], limit_belief=0.99)
    (meaning,) = Interpreter(load_rules(()), "DE")(findings, (640, 480))
    assert meaning.sign.kind == kind
    assert kind == "speed_limit_end" or meaning.in_doubt


@pytest.mark.parametrize(("lines", "is_a_town"), [("B0NN", True), ("Bonn 5", False), ("Bonn|12km", False)])
def test_a_town_sign_may_have_a_misread_letter_but_no_distance(lines, is_a_town):
    (sign,) = signs(board(lines, Face.TOWN_ENTRY, paper=YELLOW), region="DE")
    assert (sign.kind == "town_entry") == is_a_town


@pytest.mark.parametrize(("has_red_rim", "expected"), [(True, [(60, "km/h", [])]), (False, [])])
def test_a_grey_ring_that_looks_a_little_like_an_end_is_no_limit(has_red_rim, expected):
    findings = board("60", Face.ROUND_LIMIT, 60)
    findings.signs[0] = replace(findings.signs[0], has_red_rim=has_red_rim, rival_belief=0.05)
    assert limits(findings, region="DE") == expected


def test_any_number_over_zone_may_be_a_zones_end():
    (meaning,) = Interpreter(load_rules(()), "DE")(board("79|ZONE"), (640, 480))
    assert meaning.in_doubt
