"""Whether a SocketCAN frame has left: the kernel hands it back to its sender once another node acknowledges it."""

from __future__ import annotations

import time

import can

_WAIT_S = 0.1
_BUS_OFF_OR_RESTARTED = 0x040 | 0x100
"""CAN_ERR_BUSOFF and CAN_ERR_RESTARTED: the controller has thrown away what it held."""


class Acknowledgements:
    """`bus` must receive its own messages."""

    def __init__(self, bus: can.BusABC) -> None:
        self._bus = bus
        self._awaited: can.Message | None = None
        self._sent_s = 0.0

    @property
    def waited_s(self) -> float:
        return time.monotonic() - self._sent_s

    def expect(self, message: can.Message) -> None:
        self._awaited, self._sent_s = message, time.monotonic()

    def is_clear(self) -> bool:
        """Waits briefly for the last frame to leave."""
        deadline_s = time.monotonic() + _WAIT_S
        while self._awaited is not None:
            heard = self._bus.recv(max(deadline_s - time.monotonic(), 0))
            if heard is None:
                return False
            if heard.is_error_frame:
                is_gone = bool(heard.arbitration_id & _BUS_OFF_OR_RESTARTED)
            else:
                is_gone = (heard.arbitration_id, heard.data) == (self._awaited.arbitration_id, self._awaited.data)
            if is_gone:
                self._awaited = None
            elif time.monotonic() > deadline_s + _WAIT_S:  # a stream of error frames must not hold this thread
                return False
        return True
