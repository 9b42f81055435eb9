"""Which user of this machine is at the other end of a TCP connection over loopback."""

from __future__ import annotations

import ipaddress
import socket
import struct
from contextlib import suppress
from pathlib import Path

Address = tuple[ipaddress.IPv4Address | ipaddress.IPv6Address, int]
_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))


def _address(host: str | bytes, port: int) -> Address:
    ip = ipaddress.ip_address(host)
    return getattr(ip, "ipv4_mapped", None) or ip, port


def _listed_address(field: str) -> Address:
    """The kernel prints an address as 32-bit words in this machine's byte order."""
    host, port = field.split(":")
    words = struct.iter_unpack(">I", bytes.fromhex(host))
    return _address(b"".join(struct.pack("=I", word) for (word,) in words), int(port, 16))


def user_of_peer(connection: socket.socket) -> int | None:
    ends = _address(*connection.getpeername()[:2]), _address(*connection.getsockname()[:2])
    for table in _TABLES:
        with suppress(FileNotFoundError):
            for line in table.read_text().splitlines()[1:]:
                _, local, remote, _, _, _, _, user, _, inode, *_ = line.split()
                is_open = inode != "0"  # a socket that was closed is listed as root's
                if is_open and (_listed_address(local), _listed_address(remote)) == ends:
                    return int(user)
    return None
