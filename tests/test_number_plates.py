import pytest

from edge_app.api import SignTrack
from edge_app.signs.number_plates import looks_like_a_registration
from tests.pictures import approach, bgr, lettering, roadside


@pytest.mark.parametrize("text", ["M AB 1234", "KA-X 471", "AB12 CDE", "AB-123-CD", "12-XTZ-4", "7ABC123", "1234 BCD"])
def test_registrations_of_many_countries(text):
    assert looks_like_a_registration(text)


@pytest.mark.parametrize("text", ["EXIT 41A", "A 12", "ZONE 30", "500 YDS", "E232", "5200 N", "SPEED 35", "100 KMH"])
def test_what_signs_say_is_no_registration(text):
    assert not looks_like_a_registration(text)


@pytest.mark.parametrize(("text", "published"), [("KA XT 4712", set()), ("Harbor 4712", {"Harbor", "4712"})])
def test_a_number_plate_is_published_neither_in_a_still_nor_in_video(text, published):
    reader, plate = SignTrack(region="DE"), lettering(text, (340, 76))
    words, signs = reader.detect(bgr(roadside(plate, 170)))
    assert {word.text for word in words} == published and bool(signs) == bool(published)
    frames = [message for message in reader.follow(approach(plate, width=3)[:34]) if message.topic == "frame"]
    assert {word.text for frame in frames for word in frame.words} - {None} == published
