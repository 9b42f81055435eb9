"""Pictures for `signtrack view`. A process is forked for each viewer with a page open, so none runs otherwise."""

from __future__ import annotations

import os
import socket
from contextlib import suppress
from multiprocessing.process import BaseProcess

import cv2
import msgspec

from edge_app.bus.peers import may_see_camera
from edge_app.bus.previews import Preview, Wanted, address_of, line_of
from edge_app.geometry import clip, rounded
from edge_app.runtime import worker
from edge_app.stages.stage import Context
from edge_app.vision.findings import Findings

MOST_VIEWERS = 4
_MAX_QUESTION_BYTES = 256
_IDLE_S = 10.0
_JPEG_QUALITY = 75


def preview_of(context: Context, wanted: Wanted) -> Preview:
    """Empty if the frame has left the ring."""
    ref = context.ring.find(wanted.frame)
    if ref is None:
        return Preview()
    x, y, width, height = clip(wanted.box or (0, 0, *ref.size), ref.size)
    width, height = max(width, 2), max(height, 2)
    scale = min(wanted.longest_px / max(width, height), 1)
    size = max(round(width * scale / 2), 1) * 2, max(round(height * scale / 2), 1) * 2
    patch = context.ring.view(ref).patch((x, y, width, height), size)
    if not context.ring.holds(ref):
        return Preview()
    _, jpeg = cv2.imencode(".jpg", patch.to_bgr(), (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))
    found = Findings() if wanted.box else context.shared.regions.read(Findings)
    boxes = [word.outline for word in found.words] + [sign.box for sign in found.signs]
    return Preview(jpeg.tobytes(), ref.size, [rounded(box) for box in boxes])


def _answer(context: Context, viewer: socket.socket, supervisor_pid: int) -> None:
    worker.settle_in("preview", worker.LOWEST_NICENESS, context.config.placement, supervisor_pid)
    viewer.settimeout(_IDLE_S)
    with suppress(OSError, ValueError, msgspec.DecodeError), viewer.makefile("rb") as questions:
        while question := questions.readline(_MAX_QUESTION_BYTES):
            viewer.sendall(line_of(preview_of(context, msgspec.json.decode(question, type=Wanted))))


class PreviewServer:
    """Admits root, the service's own user, and the groups that could open its camera anyway."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._answering: list[BaseProcess] = []
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        self.socket.bind(address_of(context.run))
        self.socket.listen(MOST_VIEWERS)

    def reap(self) -> None:
        self._answering = [process for process in self._answering if process.is_alive()]

    def accept(self) -> None:
        with suppress(OSError), self.socket.accept()[0] as viewer:  # a viewer's trouble is not the service's
            if refusal := self._refusal(viewer):
                viewer.send(line_of(Preview(why=refusal)), socket.MSG_DONTWAIT)
            else:
                self._answering.append(worker.fork(_answer, self._context, viewer, os.getpid()))

    def _refusal(self, viewer: socket.socket) -> str | None:
        if not may_see_camera(viewer):
            return "To see another user's camera, run signtrack view as a member of the video group."
        return f"{MOST_VIEWERS} viewers are showing pictures already." if len(self._answering) >= MOST_VIEWERS else None

    def close(self) -> None:
        self.socket.close()
        for process in self._answering:
            process.kill()
            process.join()
