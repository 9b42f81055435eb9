"""The law as data, and the days, hours and lengths on plates."""

import re
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_app.config import Config, VehicleConfig, load_config
from edge_app.errors import SignTrackError
from edge_app.messages import Position
from edge_app.signs.law import Situation, load_laws
from edge_app.signs.plates import bare_length, is_zone, length_m, says_along
from edge_app.signs.schedule import is_in_schedule
from edge_app.vehicle.place import Locator

OWN_LAW = "[[law]]\ncountry = 'cz'\nsource = 'mine'\nchecked = 2027-01-01\ndefaults = [{ rural = 90 }]\n"


def test_each_shipped_country_has_a_source_and_a_figure_for_every_road():
    laws = load_laws([])
    assert {"DE", "FR", "NL", "BE", "IT", "ES", "AT", "PL", "HU", "SE", "GB", "IE"} <= laws.keys()
    for law in laws.values():
        assert law.source and all(law.default_on(road, Situation("car", 2)) for road in ("town", "rural", "motorway"))


def test_a_users_file_adds_a_country(tmp_path, config_file):
    (tmp_path / "mine.toml").write_text(OWN_LAW)
    laws = load_laws(load_config(config_file("[signs]\nlaw = ['mine.toml']")).signs.law)
    assert "DE" in laws and [laws["CZ"].default_on(r, Situation("car", 2)) for r in ("rural", "town")] == [{90}, set()]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rural", "rurall", "did you mean 'law.defaults.rural'"),
        ("90", "900", "<= 200"),
        ("'cz'", "'UK'", "is GB"),
        ("source = 'mine'", "", "source"),
        ("90", "90, hours = 'by day'", "hours 'by day'"),
    ],
)
def test_a_mistake_in_a_law_is_named(tmp_path, old, new, cause):
    (tmp_path / "mine.toml").write_text(OWN_LAW.replace(old, new))
    with pytest.raises(SignTrackError, match=f"mine.toml: .*{re.escape(cause)}"):
        load_laws([str(tmp_path / "mine.toml")])


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("22-6 H", "Tue 05:59", "Tue 06:00"),
        ("22 – 6H", "Tue 22:00", "Tue 21:59"),
        ("MO-FR 7-17 H", "Fri 16:59", "Sat 10:00"),
        ("7:30-8:30 AM MON-FRI", "Mon 07:30", "Mon 19:45"),
        ("11-2 PM", "Sun 11:30", "Sun 23:30"),
        ("MO-FR 7-9 H 15-18 H SA 8-12 H", "Sat 11:00", "Mon 11:00"),
        ("WERKTAGS", "Sat 03:00", "Sun 12:00"),
        ("MA T/M VR 6.30-19 H", "Wed 06:30", "Wed 06:29"),
        ("8H30-16H30", "Thu 16:29", "Thu 16:30"),
        ("SA, SO", "Sun 00:00", "Mon 00:00"),
    ],
)
def test_days_and_hours(text, inside, outside):
    def local(name):
        day = "MonTueWedThuFriSatSun".index(name[:3]) // 3
        return datetime.fromisoformat(f"2027-01-{4 + day:02}T{name[4:]}")

    assert [is_in_schedule(text, local(name)) for name in (inside, outside)] == [True, False]


@pytest.mark.parametrize("text", ["2:30-4", "22-66 H", "7-7 H", "8-16 H SCHOOL DAYS", "MO-FR 22-6 H", "22- H", ""])
def test_hours_that_can_be_read_two_ways_are_not_decided(text):
    assert is_in_schedule(text, datetime(2027, 1, 4, 3)) is None


@given(st.integers(0, 23), st.integers(1, 23), st.datetimes())
def test_any_moment_is_in_a_span_of_hours_or_in_its_opposite(start, length, local):
    end = (start + length) % 24
    assert {is_in_schedule(f"{a}-{b} H", local) for a, b in ((start, end), (end, start))} == {True, False}


def test_lengths_and_zones():
    lengths = [length_m([text]) for text in ("300 M", "1,5 KM", "FOR 100 YDS", "1.000 M", "KREIS 3 KM")]
    assert lengths == [300, 1500, pytest.approx(91.44), None, None]
    assert [(bare_length(t), says_along(t)) for t in ("AUF 2 KM", "IN 300 M")] == [("2 KM", True), ("300 M", False)]
    assert [is_zone([text]) for text in ("ZONE", "ZONA 30", "WORK ZONE", "SCHOOL ZONE")] == [True, True, False, False]


@pytest.mark.parametrize(
    ("config", "places", "country", "offset_h"),
    [
        (Config(), [], None, None),
        (Config(), [(52.37, 4.9)], "NL", 2),
        (Config(), [(54.6, -5.93)], "GB", 1),
        (Config(), [(53.35, -6.26), (45.0, -30.0)], "IE", 1),
        (Config("DE"), [], "DE", 2),
        (Config("ES"), [], "ES", None),
        (Config("ES"), [(28.1, -15.43)], "ES", 1),
        (Config("DE", vehicle=VehicleConfig(time_zone="UTC")), [(48.85, 2.35)], "DE", 0),
    ],
)
def test_the_country_and_summer_time_follow_the_position_unless_fixed(config, places, country, offset_h):
    locator, july_s = Locator(config), 1_814_400_000
    for place in places:
        locator.move(Position(*place))
    assert (locator.country, locator.local_s(july_s)) == (
        country,
        offset_h if offset_h is None else july_s + 3600 * offset_h,
    )
