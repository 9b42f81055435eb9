"""Pictures of the signs in view. The service keeps a frame for only half a second, so they are cut in advance."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

from edge_app.bus.previews import LONGEST_SIDE_PX, Preview, Wanted
from edge_app.geometry import Box, clip, grow
from edge_app.messages import FrameMessage, TrackedSign, View

Ask = Callable[[str, Wanted], Preview]
"""For a picture, from the service with this `run`."""
_CROP_PX = 160
_MARGIN = 0.12
"""Of the sign's shorter side."""
_RECUT_GROWTH = 1.15
_CUTS_EACH_FRAME = 3
_MOST_TRACKS = 100
_EDGE_PX = 2


class Crop(NamedTuple):
    """`view` is the frame that it was cut from, and the sign's box in that frame."""

    view: View
    jpeg: bytes

    @property
    def width(self) -> float:
        return self.view.box[2]


class Crops:
    """Of one run of the service."""

    def __init__(self, run: str, ask: Ask) -> None:
        self.run, self._ask = run, ask
        self._by_track: dict[int, list[Crop]] = {}
        self._frame_size = (0, 0)

    def see(self, frame: FrameMessage) -> None:
        """Cuts a sign out again each time it has grown. A predicted frame's boxes are guesses, so it gives none."""
        if frame.status != "tracked":
            return
        signs = sorted(filter(self._is_worth_cutting, frame.signs), key=lambda sign: sign.kind == "text")
        for sign in signs[:_CUTS_EACH_FRAME]:
            if crop := self._cut(View(frame.frame, sign.box)):
                self._by_track[sign.track] = [*self._by_track.pop(sign.track, ()), crop]
        for track in list(self._by_track)[:-_MOST_TRACKS]:
            del self._by_track[track]

    def nearest(self, best: View, tracks: Collection[int]) -> Crop | None:
        """`best` itself if its frame is still there, or else the last good look that these tracks had before it.

        A track can coast on over whatever hides its sign, so a later crop may show only that.
        """
        if self._is_whole(best.box) and (exact := self._cut(best)):
            return exact
        earlier = (crop for track in tracks for crop in self._by_track.get(track, ()) if crop.view.frame <= best.frame)
        return max(earlier, key=lambda crop: crop.width, default=None) or self._cut(best)

    def _is_worth_cutting(self, sign: TrackedSign) -> bool:
        crops = self._by_track.get(sign.track)
        return not crops or (sign.box[2] > _RECUT_GROWTH * crops[-1].width and self._is_whole(sign.box))

    def _is_whole(self, box: Box) -> bool:
        (x, y, width, height), (frame_width, frame_height) = box, self._frame_size
        return min(x, y, frame_width - x - width, frame_height - y - height) > _EDGE_PX

    def _cut(self, view: View) -> Crop | None:
        margin = _MARGIN * min(view.box[2:])
        x, y, width, height = map(round, clip(grow(view.box, margin, margin), (LONGEST_SIDE_PX, LONGEST_SIDE_PX)))
        preview = self._ask(self.run, Wanted(view.frame, _CROP_PX, (x, y, width, height)))
        if not preview.jpeg:
            return None
        self._frame_size = preview.size
        return Crop(view, preview.jpeg)
