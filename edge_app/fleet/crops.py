"""A JPEG of each listed sign at its best."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2

from edge_app.config import Config
from edge_app.fleet.inventory import Listing, crop_name
from edge_app.hardware.profiles import Timing
from edge_app.messages import Message, SignMessage
from edge_app.output_file import write_whole
from edge_app.runtime.excerpt import Excerpt, Span

_QUALITY = 92


class Cropping(NamedTuple):
    """`drive` is its name in the inventory."""

    folder: Path
    drive: str
    listing: Listing

    def path_for(self, message: Message) -> Path | None:
        """Where the crop belongs, if this message is the last of a listed sign."""
        if not isinstance(message, SignMessage) or message.event != "left" or message.part_of is not None:
            return None
        return self.folder / crop_name(self.drive, message.id) if self.listing.includes(message) else None

    def is_done(self, messages: Iterable[Message]) -> bool:
        return all(path.is_file() for path in filter(None, map(self.path_for, messages)))


class CroppedExcerpt(Excerpt):
    """Writes each crop before it passes the sign's last event on."""

    def __init__(self, config: Config, timing: Timing, span: Span, cropping: Cropping) -> None:
        super().__init__(config, timing, span)
        self._cropping, self._views = cropping, self._replay.keep_best_views()

    def __next__(self) -> Message:
        message = super().__next__()
        path = self._cropping.path_for(message)
        if path and isinstance(message, SignMessage) and (picture := self._views.picture(message)):
            write_whole(path, cv2.imencode(".jpg", picture.to_bgr(), [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes())
        return message
