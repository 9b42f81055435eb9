"""How much of each key frame is worth a sharp look."""

from __future__ import annotations

import cv2

from edge_app.geometry import Box, clip, in_pixels, union
from edge_app.picture import Picture, Plane, Size
from edge_app.vision.visibility import thumbnail

_AHEAD: Box = (0.19, 0.1, 0.62, 0.55)
"""In shares of the frame. Signs appear around the vanishing point, and are large by the time that they leave this."""
_WHOLE_LOOK_NS = 640_000_000
_STILL_LEVELS, _PARKED_LEVELS = 4, 20
"""The most that any pixel of the thumbnail may change in a picture that counts as the same one."""


class Gaze:
    def __init__(self) -> None:
        self._whole_ns, self._scene = 0, -1
        self._examined: Plane | None = None

    def is_unchanged(self, picture: Picture, is_parked: bool) -> bool:
        """Since the last key frame that this was not true of."""
        small, most = thumbnail(picture.luma), _PARKED_LEVELS if is_parked else _STILL_LEVELS
        if self._examined is not None and cv2.norm(small, self._examined, cv2.NORM_INF) <= most:
            return True
        self._examined = small
        return False

    def sharp_part(self, size: Size, followed: Box | None, scene: int, time_ns: int) -> Box | None:
        """The road ahead and all that is being followed; or None, when the whole frame is due."""
        if scene != self._scene or time_ns - self._whole_ns >= _WHOLE_LOOK_NS:
            self._whole_ns, self._scene = time_ns, scene
            return None
        ahead = in_pixels(_AHEAD, size)
        return clip(union((ahead, followed or ahead)), size)
