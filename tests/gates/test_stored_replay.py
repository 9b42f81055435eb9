import json

from edge_app.geometry import iou
from tests.gates.stored_replay import STORED, account

# Other CPUs round the nets' sums differently, which can move a decision by a key frame or two.
# A sign that waits for its word can wait until it has grown enough to be read again.
FRAME_TOLERANCES, LEAST_IOU, MOST_WORDS_DIFFERING = {"first": 35, "last": 10}, 0.5, 2


def unmatched(tracks, others):
    def same(a, b):
        near = all(abs(a[key] - b[key]) <= frames for key, frames in FRAME_TOLERANCES.items())
        return a["says"] == b["says"] and near and (a["last"] != b["last"] or iou(a["box"], b["box"]) > LEAST_IOU)

    return [track for track in tracks if not any(same(track, other) for other in others)]


def test_the_demo_drive_replays_as_stored():
    stored, now = json.loads(STORED.read_text()), account()
    assert now["frames"] == stored["frames"]
    differing = unmatched(now["tracks"], stored["tracks"]) + unmatched(stored["tracks"], now["tracks"])
    assert [track for track in differing if isinstance(track["says"], list)] == []
    assert len(differing) <= MOST_WORDS_DIFFERING, differing
