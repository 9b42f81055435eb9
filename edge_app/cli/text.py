"""Output for people, and JSON Lines for programs."""

from __future__ import annotations

import sys

import msgspec

from edge_app.errors import SignTrackError
from edge_app.fleet.inventory import Entry
from edge_app.messages import LimitMessage, Message, Sign, SignMessage

NO_REGION = "A round limit has no unit until the country is known; give --region."


def printable(text: str) -> str:
    """One line, with nothing that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def shown(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return name.encode(errors="replace").decode()


def say(line: str) -> None:
    sys.stdout.buffer.write(printable(line).encode() + b"\n")
    sys.stdout.buffer.flush()


def say_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def note(line: str) -> None:
    print(printable(line), file=sys.stderr)


def complain(error: SignTrackError) -> None:
    note(f"signtrack: {error}")


def in_words(name: str) -> str:
    return name.replace("_", " ")


def describe_speed(value: int, unit: str | None) -> str:
    return f"{value} {unit or '(unit unknown)'}"


def describe_sign(sign: Sign | SignMessage | Entry) -> str:
    speed = f" {describe_speed(sign.value, sign.unit)}" if sign.value else ""
    conditions = f" [{', '.join(map(in_words, sign.conditions))}]" if sign.conditions else ""
    return f"{sign.kind}{speed}{conditions}" + (f' "{sign.text}"' if sign.text and not sign.value else "")


def describe_limit(limit: LimitMessage) -> str:
    if limit.value is None:
        return "none" if limit.unlimited else in_words(f"unknown ({limit.reason})")
    notes = {
        limit.basis: limit.basis != "sign",
        "remembered": limit.state == "remembered",
        "overspeed": limit.overspeed,
    }
    speed = describe_speed(limit.value, limit.unit)
    return ", ".join([speed, *(note for note, holds in notes.items() if note and holds)])


class Narrator:
    """Prints signs as they are confirmed or change, and the limit when it changes."""

    def __init__(self) -> None:
        self._has_asked_for_region = False
        self._limit = self.time = ""
        """Once `time` is set, it begins each line."""

    def tell(self, message: Message) -> None:
        if isinstance(message, SignMessage) and message.event != "left":
            self._say(f"frame {message.frame:5}  {message.event:9}  {describe_sign(message)}")
        elif isinstance(message, LimitMessage) and (limit := describe_limit(message)) != self._limit:
            self._limit = limit
            self._say(f"limit in force: {limit}")
            if message.value and not (message.unit or message.country or self._has_asked_for_region):
                self._has_asked_for_region = True
                self._say(NO_REGION)

    def _say(self, line: str) -> None:
        say(f"{self.time}  {line}" if self.time else line)
