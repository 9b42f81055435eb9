"""GPX and NMEA files, as loggers write them."""

import itertools
import re
from datetime import timedelta, timezone

import av
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from edge_app.config import Config, TrackConfig
from edge_app.errors import SignTrackError
from edge_app.stages.vehicle_state import track_of
from edge_app.vehicle.track import load_track
from edge_app.vehicle.track_files import MAX_BYTES
from tests.support import json_lines, signtrack
from tests.vehicles import BEFORE_MIDNIGHT, DEGREES_PER_M, drive_past, gga, gpx, nmea, northwards, rmc

DRIVE = northwards()
LOG = "".join(rmc(*point) for point in DRIVE)
CHATTER = nmea("GPGSV,1,1,01,05,40,083,46") + nmea("PUBX,00,1") + nmea("GNTXT,01,01,02,hello")
SUMMER_TIME = timezone(timedelta(hours=2))


def track(tmp_path, name, content, offset_s=None):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_track(tmp_path / name, offset_s, None)


def metres(hint):
    return (hint.position.latitude - 50) / DEGREES_PER_M


WRITTEN = {
    "plain.nmea": LOG,
    "LF.nmea": LOG.replace("\r", ""),
    "CR.nmea": LOG.replace("\n", ""),
    "talkers.nmea": "".join(gga(*p) + CHATTER + rmc(*p, talker=t) for p in DRIVE for t in ("GN", "BD")),
    "only GGA.nmea": "".join(gga(*point) for point in DRIVE),
    "stamped.nmea": "".join(f"NMEA,{line},1804636795000\n" for line in LOG.split()),
    "cut and binary.nmea": b"9.1,E*3F\r\n\xb5\x62\x01\xff" + LOG.encode() + b"$GPRMC,0000",
    "bad checksum.nmea": LOG.replace("5000.07554", "5000.09554"),
    "jump.nmea": "".join(rmc(when, 51.0 if i in (6, 7) else at) for i, (when, at) in enumerate(DRIVE)),
    "plain.gpx": gpx(DRIVE),
    "Windows.GPX": b"\xef\xbb\xbf" + gpx(DRIVE).replace("\n", "\r\n").encode(),
    "Latin-1.gpx": gpx(DRIVE).replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "UTF-16.gpx": gpx(DRIVE).replace("UTF-8", "UTF-16").encode("utf-16"),
    "segments.gpx": gpx(DRIVE[7:], [], DRIVE[:7]),
    "some times missing.gpx": gpx([(when if i % 3 != 1 else None, at) for i, (when, at) in enumerate(DRIVE)]),
    "local times.gpx": gpx([(when.astimezone(SUMMER_TIME), at) for when, at in DRIVE]),
    "repeated points.gpx": gpx(sorted(DRIVE * 2)),
}


@pytest.mark.parametrize("name", WRITTEN)
def test_the_same_drive_across_midnight_however_it_is_written(tmp_path, name):
    hint = track(tmp_path, name, WRITTEN[name]).hint_at(6.5)
    assert (metres(hint), hint.speed_mps) == (pytest.approx(130, abs=1), pytest.approx(20, abs=0.1))
    assert hint.utc_s == (None if "GGA" in name else BEFORE_MIDNIGHT.timestamp() + 6.5)


def test_in_a_gap_and_after_the_end_only_the_time_is_known(tmp_path):
    long = northwards(60)
    loaded = track(tmp_path, "a.gpx", gpx(long[:10], long[40:]))
    assert [bool(loaded.hint_at(s).position) for s in (5, 20, 45, 70)] == [True, False, True, False]
    assert loaded.hint_at(20).utc_s == long[20][0].timestamp()


REFUSED = {
    "empty.gpx": ("", "is empty"),
    "cut.gpx": (gpx(DRIVE)[:400], "well-formed XML"),
    "kml.gpx": ("<kml/>", "root element is <kml>"),
    "route.gpx": ('<gpx><wpt lat="1" lon="1"/></gpx>', "no track points"),
    "timeless.gpx": (gpx([(None, at) for _, at in DRIVE]), "no times"),
    "comma.gpx": (gpx(DRIVE).replace("8.5", "8,5"), "not valid GPX"),
    "one point.gpx": (gpx(DRIVE[:1]), "no two fixes"),
    "other.nmea": (CHATTER, "no RMC or GGA"),
    "indoors.nmea": ("".join(rmc(*point, status="V") for point in DRIVE), "has no fix"),
    "estimated.nmea": ("".join(rmc(*point, mode="E") for point in DRIVE), "has no fix"),
    "unchecked.nmea": (re.sub(r"\*..", "", LOG), "checksum"),
    "huge.nmea": (bytes(MAX_BYTES + 1), "over the limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_track_that_cannot_be_used_says_why(tmp_path, name):
    with pytest.raises(SignTrackError, match=f"{name}: .*{REFUSED[name][1]}"):
        track(tmp_path, name, REFUSED[name][0])


@given(st.integers(1, 12), st.text("0123456789.-AENVinf", max_size=8))
@example(1, "00000")
def test_no_field_of_one_sentence_spoils_a_track(tmp_path_factory, index, text):
    fields = rmc(*DRIVE[4])[1:-5].split(",")
    fields[index] = text
    log = LOG.replace(rmc(*DRIVE[4]), nmea(",".join(fields)))
    assert metres(track(tmp_path_factory.mktemp("log"), "a.nmea", log, None).hint_at(8)) == pytest.approx(160, abs=1)


def test_a_video_that_tells_its_time_is_matched_by_it_unless_an_offset_is_given(tmp_path):
    def start_m(filmed, offset_s=None):
        with av.open(str(tmp_path / "a.mp4"), "w") as container:
            container.metadata["creation_time"] = filmed
            stream = container.add_stream("libx264", 10, width=64, height=64)
            container.mux([*stream.encode(av.VideoFrame(64, 64, "yuv420p")), *stream.encode()])
        return round(metres(track_of(str(tmp_path / "a.mp4"), Config(track=TrackConfig(offset_s))).hint_at(0)))

    (tmp_path / "a.nmea").write_text(LOG)
    assert [start_m("2027-03-09T23:59:58Z"), start_m("2027-03-09T23:59:58Z", 5), start_m("")] == [60, 100, 0]
    with pytest.raises(SignTrackError, match="starts at 2027-03-10 00:59:58 UTC; give --track-offset"):
        start_m("2027-03-10T00:59:58Z")
    with pytest.raises(SignTrackError, match="it lasts 10 s"):
        start_m("", 60)


def test_replay_takes_the_country_and_the_speed_from_the_track_and_drops_the_limit_at_the_border(tmp_path):
    video = drive_past(tmp_path / "border.mp4", 60, then_s=4)
    into_denmark = northwards(20, latitude=54.80299)  # the border comes after 13.5 s
    (tmp_path / "border.gpx").write_text(gpx(into_denmark, longitude=9.33))
    result = signtrack("replay", "--json", "--vehicle", "Truck", "--track-offset", 9, video)
    limits = [frame["limit"] for frame in json_lines(result)]
    said = [key for key, _ in itertools.groupby((m["country"], m["value"], m["unit"], m["overspeed"]) for m in limits)]
    assert said[-3:] == [("DE", 60, "km/h", False), ("DE", 60, "km/h", True), ("DK", None, None, False)]
