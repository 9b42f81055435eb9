"""Sign rules: the shipped ones, and those that users add before them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import force_setattr

from edge_app.countries import country_code
from edge_app.messages import KIND_NAME, SIGN_KINDS, Unit
from edge_app.toml_file import load_toml
from edge_app.vision.colour import ColourName
from edge_app.vision.faces import Face

SHIPPED_RULES = Path(__file__).with_name("sign_rules.toml")
_MISSPELT_LIKENESS = 0.8


def _check_pattern(pattern: str, name: str, may_be_empty: bool = False) -> None:
    if "\b" in pattern:
        raise ValueError(f"{name} has \\b in double quotes, where it is a backspace; use single quotes")
    try:
        in_mid_text = re.compile(pattern).match("\0\0", 1)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"{name}, {pattern!r}, is not a regular expression: {error}") from error
    if in_mid_text and not in_mid_text[0] and not (may_be_empty and not pattern):
        raise ValueError(f"{name}, {pattern!r}, matches every sign: it is empty, or has an empty choice beside a |")


def _check_kind(kind: str) -> None:
    """A slip of the pen must not make a new kind, which no vehicle would act on."""
    if kind in SIGN_KINDS:
        return
    if near := difflib.get_close_matches(kind, SIGN_KINDS, 1, _MISSPELT_LIKENESS):
        raise ValueError(f"kind {kind!r} is too like {near[0]!r}; write that, or choose another name")
    if not re.fullmatch(KIND_NAME, kind):
        raise ValueError(f"kind {kind!r} must be up to 32 small letters, digits and underscores, as door_number is")
    if kind.startswith("speed"):
        raise ValueError(f"kind {kind!r} must not begin with 'speed', as the kinds that state one do")


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


def _without(patterns: Iterable[str], text: str) -> str:
    """Drops each word that a pattern matches all or part of."""
    spans = [found.span() for pattern in patterns for found in re.finditer(pattern, text, re.IGNORECASE)]
    words = re.finditer(r"\S+", text)
    return " ".join(word[0] for word in words if not any(a < word.end() and word.start() < b for a, b in spans))


class Appearance(NamedTuple):
    """What the rules see of a sign. `beside` is the text of each panel and piece of print that stands with it."""

    face: Face | None
    text: str
    colour: ColourName
    beside: tuple[str, ...]
    is_a_shield: bool = False


class Rule(Struct, frozen=True):
    """A test that is left out always passes. `speed` says that the number is a speed, and where its unit comes from."""

    kind: str
    faces: list[str] = []
    text: str = ""
    beside: str | None = None
    colours: list[ColourName] = []
    countries: list[str] = []
    speed: Literal["mph", "km/h", "legend", "region"] | None = None
    doubt: bool = False
    shield: bool = False

    def __post_init__(self) -> None:
        force_setattr(self, "kind", self.kind.strip().lower())
        _check_kind(self.kind)
        _check_pattern(self.text, "text", may_be_empty=True)
        if self.beside is not None:
            _check_pattern(self.beside, "beside")
        for name in self.faces:
            if name.upper() not in Face.__members__:
                raise ValueError(f"face {name!r} must be one of {', '.join(Face.__members__).lower()}")
        self.countries[:] = map(country_code, self.countries)
        if self.speed and self.kind not in SIGN_KINDS:
            raise ValueError(f"a kind of your own, {self.kind!r}, cannot have the key 'speed'")
        if self.kind == "speed_limit" and self.speed is None:
            raise ValueError("a speed_limit rule needs the key 'speed'")

    def fits(self, country: str | None, sign: Appearance) -> bool:
        return (
            (not self.faces or (sign.face is not None and sign.face.name in map(str.upper, self.faces)))
            and (not self.shield or sign.is_a_shield)
            and (not self.colours or sign.colour in self.colours)
            and (not self.countries or country in self.countries)
            and _search(self.text, sign.text) is not None
            and (self.beside is None or any(_search(self.beside, other) for other in sign.beside))
        )

    def words_matched(self, text: str, beside: Sequence[str]) -> set[str]:
        """The words that made the sign what it is, and so are no condition."""
        tests = [(self.text, text), *((self.beside, other) for other in beside if self.beside)]
        return {word for pattern, each in tests for word in set(each.split()) - set(_without([pattern], each).split())}


PLAIN_TEXT, DOUBTFUL = Rule("text"), Rule("text", doubt=True)


class RulesFile(Struct, frozen=True):
    sign: list[Rule] = []
    conditions: dict[str, str] = {}
    harmless: dict[str, str] = {}
    units: dict[Unit, str] = {}
    legends: dict[Unit, str] = {}

    def __post_init__(self) -> None:
        for table in ("conditions", "harmless", "units", "legends"):
            for name, pattern in getattr(self, table).items():
                _check_pattern(pattern, f"{table}.{name}")


def _first_unit(tables: Iterable[Mapping[Unit, str]], text: str) -> Unit | None:
    return next((unit for table in tables for unit, pattern in table.items() if _search(pattern, text)), None)


class Rules:
    """Several files as one, the earlier first."""

    def __init__(self, files: Sequence[RulesFile]) -> None:
        self.sign = [rule for file in files for rule in file.sign]
        self._conditions = [pair for file in files for pair in file.conditions.items()]
        self._harmless = [pattern for file in files for pattern in file.harmless.values()]
        self._units, self._legends = [file.units for file in files], [file.legends for file in files]
        self._unit_patterns = [pattern for table in self._units + self._legends for pattern in table.values()]

    def first_fitting(self, country: str | None, sign: Appearance) -> Rule:
        return next((rule for rule in self.sign if rule.fits(country, sign)), PLAIN_TEXT)

    def legends(self) -> set[str]:
        """The words that the patterns spell out."""
        patterns = [*(pattern for _, pattern in self._conditions), *self._harmless, *(rule.text for rule in self.sign)]
        plain = re.sub(r"\\\w|\w*\[.*?\]\w*", " ", " ".join(patterns))  # without escapes and character classes
        return set(re.findall(r"[A-Z]+", plain))

    def conditions_in(self, text: str) -> set[str]:
        return {name for name, pattern in self._conditions if _search(pattern, text)}

    def without_harmless(self, text: str) -> str:
        return _without(self._harmless, text)

    def left_over(self, text: str) -> list[str]:
        """The words that no pattern accounts for."""
        known = [*(pattern for _, pattern in self._conditions), *self._unit_patterns]
        return _without(known, self.without_harmless(text)).split()

    def unit_in(self, text: str) -> Unit | None:
        return _first_unit(self._units, text)

    def legend_in(self, text: str) -> Unit | None:
        return _first_unit(self._legends, text)


def load_rules(user_files: Sequence[str] = ()) -> Rules:
    return Rules([load_toml(path, RulesFile, "sign rules") for path in (*map(Path, user_files), SHIPPED_RULES)])
