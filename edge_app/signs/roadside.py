"""Decides when each sign that bears on the limit has been passed, and gives them to the limit in that order."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from edge_app.messages import TrackedSign
from edge_app.signs.limit import Entered, InForce, Lost, Passed, Posted, after
from edge_app.signs.odometer import Moment

_HIDDEN_NS, _LONGEST_HIDDEN_NS = 500_000_000, 3_000_000_000
"""A sign that vanishes in mid-picture is passed when its course says so, but within these bounds."""
_SETTLED_NS = 1_500_000_000
"""After so long out of sight, no later look or neighbour can change what a passed sign did."""
_SAME_DISTANCE_RATIO = 1.25
_SAME_MOMENT_NS = 200_000_000
"""Signs that are passed closer together than this have no sure order."""
_SAME_PLACE_SIZES, _SAME_PLACE_SHARE = 0.7, 0.25
"""A sign keeps its offset from the road, measured in its own size, however near it comes."""
_MOST_POSTS = 32
_SURE_TOWN_SIGN = 0.8
"""A likely town sign is enough to end a limit, but not to set one."""


class Sighting(Struct, frozen=True):
    """A sign that bears on the limit, as the tracker knows it. `posted` is None once it turns out not to."""

    track: int
    posted: Posted | None
    view: Literal["in_view", "leaving", "hidden"]
    size_px: float
    offset: tuple[float, float]
    """To the right of the picture's centre and below it, in the sign's own size."""
    first_seen_ns: int
    seen_ns: int
    pass_ns: int
    """When the vehicle should draw level with it."""


class Post(Struct):
    id: int
    sighting: Sighting
    earlier: Posted | None = None
    """What it said before its track was last broken."""
    former_tracks: dict[int, int] = {}
    """When each was last seen."""
    was_leaving: bool = False
    """When its track was broken. The new one is too young to know how near it is."""
    former_pass_ns: int | None = None
    """When the broken track would have been passed."""
    passed_at: Moment | None = None
    abreast: set[int] = set()
    score: float = 1.0

    @property
    def is_passed(self) -> bool:
        return self.passed_at is not None

    @property
    def posted(self) -> Posted | None:
        """What was once seen on a post stays there."""
        now, earlier = self.sighting.posted, self.earlier
        if now and now.kind in ("town_entry", "town_exit") and self.score < _SURE_TOWN_SIGN:
            return replace(now, is_ours=False)
        if now is None and self.sighting.seen_ns == self.sighting.first_seen_ns:  # one look refutes nothing
            return earlier
        if earlier is None or earlier.says == "unread":
            return now
        if now is None or now.says == "unread":
            return earlier
        if now.value != earlier.value or now.conditions:
            return now
        return replace(now, conditions=earlier.conditions, wordings=(*earlier.wordings, *now.wordings))

    def is_continued_by(self, new: Sighting) -> bool:
        old = self.sighting
        tolerance = _SAME_PLACE_SIZES + _SAME_PLACE_SHARE * math.hypot(*old.offset)
        follows = old.seen_ns < new.first_seen_ns and new.size_px > old.size_px / _SAME_DISTANCE_RATIO
        return follows and math.dist(old.offset, new.offset) < tolerance

    def is_abreast_of(self, other: Post) -> bool:
        return other.id in self.abreast or abs(self.sighting.pass_ns - other.sighting.pass_ns) < _SAME_MOMENT_NS


def _is_due(post: Post, time_ns: int) -> bool:
    sighting = post.sighting
    if sighting.view == "leaving":
        return True
    pass_ns = min(sighting.pass_ns, post.former_pass_ns or sighting.pass_ns)
    wait_ns = min(max(pass_ns - sighting.seen_ns, _HIDDEN_NS), _LONGEST_HIDDEN_NS)
    return sighting.view == "hidden" and time_ns >= sighting.seen_ns + wait_ns


def _when_level(sighting: Sighting, now: Moment) -> Moment:
    """A sign leaves the picture some metres before the vehicle draws level with it."""
    ahead_s = min(max(sighting.pass_ns - now.time_ns, 0), _LONGEST_HIDDEN_NS) / 1e9
    return replace(now, metres=now.metres + ahead_s * (now.speed_mps or 0.0))


def _places(posts: Sequence[Post]) -> Iterator[list[Post]]:
    """The posts that stand abreast, in the order that they are passed."""
    place: list[Post] = []
    for post in sorted(posts, key=lambda post: post.sighting.pass_ns):
        if place and not any(map(post.is_abreast_of, place)):
            yield place
            place = []
        place.append(post)
    if place:
        yield place


def _signs_at(place: Sequence[Post], may_be_turning: bool) -> tuple[Posted, ...]:
    """An unread sign across the road from a read one is its twin."""
    said = [(posted, post.sighting.offset[0] > 0) for post in place if (posted := post.posted)]
    sides_read = {side for posted, side in said if posted.says != "unread" and posted.is_ours}
    signs = [posted for posted, side in said if posted.says != "unread" or sides_read != {not side}]
    # In a turn, signs leave the picture without being passed.
    return tuple(replace(sign, is_ours=False) if may_be_turning else sign for sign in signs)


class Roadside(Struct):
    """Passed signs are replayed onto `behind` until they are settled, so their order and meaning can still improve."""

    behind: InForce = InForce()
    posts: list[Post] = []
    next_id: int = 0
    closed_ns: int = -1
    """A sign that has not been seen since then has had its effect, or has lost it."""

    def see(
        self, sightings: Sequence[Sighting], sign_ids: Mapping[int, int], signs: Sequence[TrackedSign] = ()
    ) -> None:
        """`sign_ids` gives the `id` of each track that has been announced, and `signs` are those in view."""
        scores = {sign.track: sign.score for sign in signs}
        by_track = {post.sighting.track: post for post in self.posts}
        for post in self.posts:  # unless it is reported again
            if post.sighting.view == "in_view":
                post.sighting = replace(post.sighting, view="hidden")
        for sighting in sightings:
            if own := by_track.get(sighting.track) or self._admit(sighting):
                known = own.sighting.posted
                sign = sign_ids.get(sighting.track, known.sign if known else None)
                own.sighting = replace(sighting, posted=sighting.posted and replace(sighting.posted, sign=sign))
                own.score = scores.get(sighting.track, own.score)
        in_view = [post for post in self.posts if post.sighting.view == "in_view"]
        for a, b in itertools.permutations(in_view, 2):
            is_as_far = 1 / _SAME_DISTANCE_RATIO < a.sighting.size_px / b.sighting.size_px < _SAME_DISTANCE_RATIO
            (a.abreast.add if is_as_far else a.abreast.discard)(b.id)

    def lose(self, event: Lost | Entered, now: Moment) -> None:
        """Only a sign that is still ahead can set a limit after this."""
        gone = [post for post in self.posts if post.is_passed or post.sighting.view != "in_view"]
        if event == Lost("turned"):  # what left the picture just now may stand on either road
            self.behind = after(self._after(gone, now, may_be_turning=True), event)
        else:
            self.behind = after(self._after([post for post in gone if post.is_passed], now, False), event)
        self._close(gone)

    def limit(self, now: Moment, may_be_turning: bool = False) -> InForce:
        for post in self.posts:
            has_left = post.was_leaving and post.sighting.view == "hidden"
            if not post.is_passed and (has_left or _is_due(post, now.time_ns)):
                post.passed_at = _when_level(post.sighting, now)
        passed = [post for post in self.posts if post.is_passed]
        state = after(self._after(passed, now, may_be_turning), now)
        is_settled = not may_be_turning and all(now.time_ns - post.sighting.seen_ns > _SETTLED_NS for post in passed)
        if is_settled or len(passed) >= _MOST_POSTS:
            self.behind = state
            self._close(passed)
        return state

    def _close(self, done: Sequence[Post]) -> None:
        self.closed_ns = max([self.closed_ns, *(post.sighting.seen_ns for post in done)])
        self.posts = [post for post in self.posts if post not in done]

    def _admit(self, sighting: Sighting) -> Post | None:
        if sighting.posted is None or sighting.seen_ns <= self.closed_ns or sighting.view == "hidden":
            return None
        if any(post.former_tracks.get(sighting.track) == sighting.seen_ns for post in self.posts):
            return None
        for post in self.posts:
            if not post.is_passed and post.is_continued_by(sighting):
                post.earlier, post.was_leaving = post.posted, post.sighting.view == "leaving"
                post.former_pass_ns = post.sighting.pass_ns
                post.former_tracks[post.sighting.track] = post.sighting.seen_ns
                return post
        self.next_id += 1
        self.posts.append(Post(self.next_id, sighting))
        return self.posts[-1]

    def _after(self, passed: Sequence[Post], now: Moment, may_be_turning: bool) -> InForce:
        """A sign counts together with those abreast of it, although they may still be in view."""
        partners = [post for post in self.posts if post not in passed and any(post.id in p.abreast for p in passed)]
        events = []
        for place in _places([*passed, *partners]):
            seen_ns = max(post.sighting.seen_ns for post in place)
            at = next((post.passed_at for post in place if post.passed_at), now)
            events.append(Passed(_signs_at(place, may_be_turning), seen_ns, at))
        return functools.reduce(after, events, self.behind)
