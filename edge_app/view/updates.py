"""What one open page is sent: the service's messages, with pictures for as many frames as it can take."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from contextlib import closing

from edge_app.bus.previews import PictureClient, Preview, Wanted
from edge_app.client import Silence, Subscriber
from edge_app.errors import SignTrackError
from edge_app.messages import FrameMessage, Message

Update = tuple[str, object]
_PICTURE_PX, _CROP_PX = 960, 192
_FRAME_INTERVAL_S = 0.095
_CROP_MARGIN = 0.12
_RECROP_GROWTH = 1.2
_CROPS_EACH_FRAME = 3


class Crops:
    """A sign is cut out again as it grows, for as long as all of it is in the picture."""

    def __init__(self, pictures: PictureClient) -> None:
        self._pictures = pictures
        self._widths: dict[int, float] = {}

    def of(self, frame: FrameMessage, size: tuple[int, int]) -> Iterator[Update]:
        self._widths = {sign.track: self._widths.get(sign.track, 0) for sign in frame.signs}
        grown = [
            sign
            for sign in frame.signs
            if sign.box[2] > _RECROP_GROWTH * self._widths[sign.track]
            and (not self._widths[sign.track] or _is_inside(sign.box, size))
        ]
        for sign in grown[:_CROPS_EACH_FRAME]:
            (x, y, width, height), margin = sign.box, _CROP_MARGIN * min(sign.box[2:])
            left, top = max(round(x - margin), 0), max(round(y - margin), 0)
            right, bottom = min(round(x + width + margin), size[0]), min(round(y + height + margin), size[1])
            box = left, top, max(right - left, 0), max(bottom - top, 0)
            if jpeg := self._pictures.ask(frame.run, Wanted(frame.frame, _CROP_PX, box)).jpeg:
                self._widths[sign.track] = width
                yield "crop", {"run": frame.run, "track": sign.track, "jpeg": jpeg}


def _is_inside(box: tuple[float, float, float, float], size: tuple[int, int]) -> bool:
    x, y, width, height = box
    return min(x, y, size[0] - x - width, size[1] - y - height) > 2


def limit_updates(endpoint: str) -> Generator[Update, None, None]:
    """For the driver's page, which needs no pictures and so costs the service nothing."""
    with Subscriber(endpoint, topics=["limit"]) as subscriber:
        try:
            for item in subscriber:
                if isinstance(item, Silence):
                    yield "silence", ""
                elif isinstance(item, Message) and not subscriber.is_behind():
                    yield item.topic, item
        except SignTrackError as error:
            yield "silence", str(error)


def updates(endpoint: str) -> Generator[Update, None, None]:
    """Something comes at least every two seconds, which is also how a closed page is noticed."""
    with Subscriber(endpoint) as subscriber, closing(PictureClient()) as pictures:
        crops, shown_s, preview = Crops(pictures), 0.0, Preview()
        try:
            for item in subscriber:
                if isinstance(item, Silence):
                    yield "silence", f"The service on {endpoint} is silent."
                elif isinstance(item, FrameMessage):
                    if subscriber.is_behind():
                        continue
                    if preview.jpeg:  # crops first: a sign passes, and the picture comes again
                        yield from crops.of(item, preview.size)
                    if time.monotonic() - shown_s >= _FRAME_INTERVAL_S:
                        shown_s, preview = time.monotonic(), pictures.ask(item.run, Wanted(item.frame, _PICTURE_PX))
                        yield "frame", {"frame": item, "preview": preview}
                elif isinstance(item, Message):
                    yield item.topic, item
        except SignTrackError as error:
            yield "silence", f"The service cannot be understood: {error}"
