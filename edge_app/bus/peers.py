"""Who is at the other end of a Unix socket."""

from __future__ import annotations

import grp
import os
import socket
import struct
from contextlib import suppress

_CAMERA_GROUPS = ("video", "signtrack")
_SO_PEERGROUPS = 59


def may_see_camera(peer: socket.socket) -> bool:
    """Root, the service's own user, and the groups that could open its camera anyway."""
    _, user, group = struct.unpack("iII", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    if user in (0, os.geteuid()):
        return True
    groups = {group, *memoryview(peer.getsockopt(socket.SOL_SOCKET, _SO_PEERGROUPS, 1024)).cast("I")}
    for name in _CAMERA_GROUPS:
        with suppress(KeyError):
            if grp.getgrnam(name).gr_gid in groups:
                return True
    return False
