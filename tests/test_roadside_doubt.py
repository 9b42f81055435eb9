import pytest

from edge_app.signs.limit import Posted
from edge_app.signs.roadside import Post, Sighting


@pytest.mark.parametrize(("watched_ns", "left"), [(0, Posted("unread")), (10**9, None)])
def test_one_look_at_a_broken_track_does_not_clear_an_unread_sign(watched_ns, left):
    successor = Sighting(2, None, "hidden", 80, (5, 0), first_seen_ns=5, seen_ns=5 + watched_ns, pass_ns=2 * 10**9)
    assert Post(1, successor, earlier=Posted("unread")).posted == left
