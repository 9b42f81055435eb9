"""What a receiver, a logger and a truck's bus say."""

import functools
import operator
import os
import threading
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta, timezone

import numpy as np

from tests.pictures import approach, bgr, disc, town, write_video
from tests.support import Cable

BEFORE_MIDNIGHT = datetime(2027, 3, 9, 23, 59, 55, tzinfo=timezone.utc)
DEGREES_PER_M = 1 / 111_195


def nmea(body):
    return f"${body}*{functools.reduce(operator.xor, body.encode()):02X}\r\n"


def _place(latitude, longitude):
    return f"{int(latitude):02}{latitude % 1 * 60:08.5f},N,{int(longitude):03}{longitude % 1 * 60:08.5f},E"


def rmc(when, latitude, longitude=8.5, speed_mps=20.0, talker="GP", status="A", mode="A"):
    motion = f"{speed_mps * 3600 / 1852:.2f},0.0"
    clock = f"{when:%H%M%S.%f}"[:9]
    return nmea(f"{talker}RMC,{clock},{status},{_place(latitude, longitude)},{motion},{when:%d%m%y},,,{mode}")


def gga(when, latitude, longitude=8.5, quality=1):
    clock = f"{when:%H%M%S.%f}"[:9]
    return nmea(f"GNGGA,{clock},{_place(latitude, longitude)},{quality},09,0.9,120.0,M,47.0,M,,")


def northwards(seconds=10, start=BEFORE_MIDNIGHT, latitude=50.0):
    """A time and a latitude for each second, at 20 m/s."""
    return [(start + timedelta(seconds=s), latitude + 20 * s * DEGREES_PER_M) for s in range(seconds + 1)]


def gpx(*segments, longitude=8.5):
    def point(when, latitude):
        time = f"<time>{when.isoformat()}</time>" if when else ""
        return f'<trkpt lat="{latitude:.7f}" lon="{longitude}">{time}</trkpt>\n'

    body = "".join(f"<trkseg>{''.join(point(*each) for each in segment)}</trkseg>" for segment in segments)
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">'
    return f"{head}<trk><name>Köln</name>{body}</trk></gpx>\n"


def drive_past(path, value, then_s):
    """A video of a limit and then an empty road, at 15 frames a second."""
    road = [np.roll(bgr(town()), shake, 0) for shake in range(3)] * round(5 * then_s)
    frames = approach(disc(value), 22, behind=town()) + road
    return write_video(path, frames, [round(index * 1000 / 15) for index in range(len(frames))])


def wheel_speed(km_h, source=0x0B):
    """J1939's CCVS1, as an slcan adapter passes it on."""
    return f"T18FEF1{source:02X}8FF{round(km_h * 256).to_bytes(2, 'little').hex().upper()}FFFFFFFFFF\r"


class TalkingCable(Cable):
    """`says` is called five times a second for as long as it is plugged in."""

    def __init__(self, link, says):
        self.says, self._lock, self._is_plugged = says, threading.Lock(), False
        super().__init__(link)

    def plug(self):
        with self._lock:
            super().plug()
            os.set_blocking(self._far, False)
            self._is_plugged = True

    def unplug(self):
        with self._lock:
            if self._is_plugged:
                super().unplug()
            self._is_plugged = False

    def talk(self):
        with self._lock, suppress(BlockingIOError):
            if self._is_plugged:
                self.read()
                os.write(self._far, self.says().encode())


@contextmanager
def talking(link, says):
    def keep_talking():
        while not done.wait(0.2):
            cable.talk()

    cable, done, thread = TalkingCable(link, says), threading.Event(), threading.Thread(target=keep_talking)
    thread.start()
    try:
        yield cable
    finally:
        done.set()
        thread.join()
        cable.unplug()
