"""Sign rules: the shipped ones, and those that users add before them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from edge_app.messages import SignKind, Unit
from edge_app.toml_file import load_toml
from edge_app.vision.colour import ColourName
from edge_app.vision.faces import Face

SHIPPED_RULES = Path(__file__).with_name("sign_rules.toml")


def _check_patterns(*patterns: str) -> None:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error


def _found(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None


class Rule(Struct, frozen=True):
    """A test that is left out always passes. `speed` says that the number is a speed, and where its unit comes from."""

    kind: SignKind
    faces: list[str] = []
    text: str = ""
    beside: str | None = None
    colours: list[ColourName] = []
    speed: Literal["mph", "km/h", "legend", "region"] | None = None

    def __post_init__(self) -> None:
        _check_patterns(self.text, self.beside or "")
        for name in self.faces:
            if name.upper() not in Face.__members__:
                raise ValueError(f"face {name!r} must be one of {', '.join(Face.__members__).lower()}")
        if self.kind == "speed_limit" and self.speed is None:
            raise ValueError("a speed_limit rule needs the key 'speed'")

    def fits(self, face: Face | None, text: str, colour: ColourName, neighbours: Sequence[str]) -> bool:
        return (
            (not self.faces or (face is not None and face.name in map(str.upper, self.faces)))
            and (not self.colours or colour in self.colours)
            and _found(self.text, text)
            and (self.beside is None or any(_found(self.beside, other) for other in neighbours))
        )


PLAIN_TEXT = Rule("text")


class Rules(Struct, frozen=True):
    sign: list[Rule] = []
    conditions: dict[str, str] = {}
    units: dict[Unit, str] = {}

    def __post_init__(self) -> None:
        _check_patterns(*self.conditions.values(), *self.units.values())

    def first_fitting(self, face: Face | None, text: str, colour: ColourName, neighbours: Sequence[str]) -> Rule:
        return next((rule for rule in self.sign if rule.fits(face, text, colour, neighbours)), PLAIN_TEXT)

    def legends(self) -> set[str]:
        """The words that the patterns spell out."""
        patterns = [*self.conditions.values(), *(rule.text for rule in self.sign)]
        plain = re.sub(r"\\\w|\w*\[.*?\]\w*", " ", " ".join(patterns))  # without escapes and character classes
        return set(re.findall(r"[A-Z]+", plain))

    def conditions_in(self, text: str) -> list[str]:
        return [name for name, pattern in self.conditions.items() if _found(pattern, text)]

    def unit_in(self, text: str) -> Unit | None:
        return next((unit for unit, pattern in self.units.items() if _found(pattern, text)), None)


def _either(patterns: dict[str, str] | dict[Unit, str], name: str, pattern: str) -> str:
    return "|".join(f"(?:{p})" for key, p in (*patterns.items(), (name, pattern)) if key == name)


def load_rules(user_files: Sequence[str] = ()) -> Rules:
    rules = Rules()
    for path in (*map(Path, user_files), SHIPPED_RULES):
        more = load_toml(path, Rules, "sign rules")
        rules.sign.extend(more.sign)
        rules.conditions.update({name: _either(rules.conditions, name, p) for name, p in more.conditions.items()})
        rules.units.update({unit: _either(rules.units, unit, p) for unit, p in more.units.items()})
    return rules
