import numpy as np
import pytest

from edge_app.signs.limit import Posted
from edge_app.signs.meaning import MAY_BE_A_LIMIT
from edge_app.signs.roadside import Post, Sighting
from edge_app.tracking.attention import wanted_looks
from edge_app.tracking.track import Patience, Track
from edge_app.tracking.votes import SignRecord, WordRecord
from edge_app.vision.faces import Face
from edge_app.vision.findings import SignRegion


@pytest.mark.parametrize(("watched_ns", "left"), [(0, Posted("unread")), (10**9, None)])
def test_one_look_at_a_broken_track_does_not_clear_an_unread_sign(watched_ns, left):
    successor = Sighting(2, None, "hidden", 80, (5, 0), first_seen_ns=5, seen_ns=5 + watched_ns, pass_ns=2 * 10**9)
    assert Post(1, successor, earlier=Posted("unread")).posted == left


def test_a_track_that_passes_from_another_sign_to_a_limit_may_be_a_limit():
    record, box = SignRecord(), (0, 0, 60, 60)
    for _ in range(40):
        record.add(SignRegion(box, Face.PARKING, 0.99))
    for _ in range(8):
        record.add(SignRegion(box, Face.ROUND_LIMIT, 0.99, limit_belief=0.99))
    assert record.voted.limit_belief > MAY_BE_A_LIMIT


def test_one_sure_glimpse_of_a_town_exit_has_its_face_named_again():
    glimpse = SignRegion((600, 200, 40, 24), Face.TOWN_EXIT, 1.0, limit_belief=1.0)
    track = Track(1, glimpse, np.zeros(1, np.float32), 0, WordRecord, Patience())
    assert wanted_looks([track])[1].face == pytest.approx(glimpse.box)
