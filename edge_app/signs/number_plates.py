"""Knows number plates, so that their text is never published or stored."""

from __future__ import annotations

import re

from msgspec.structs import replace

from edge_app.geometry import Box, grow, mostly_in, union
from edge_app.signs.panels import Panel, find_panels
from edge_app.vision.colour import colour_name
from edge_app.vision.faces import Face
from edge_app.vision.findings import Findings

_REGISTRATION = re.compile(
    r"""(?x) [A-ZÄÖÜ]{1,3}\ ?[A-Z]{1,2}\ ?\d{2,4}[EH]?   # Germany, and many that put letters first
    | [A-Z]{1,3}\ ?\d{2,5}\ ?[A-Z]{1,3}                  # Britain, France, Italy, Poland
    | \d{1,4}\ ?[A-Z]{2,3}\ ?\d{1,4}                      # the Netherlands, Belgium, California
    | \d{3,4}\ ?[A-Z]{3} | [A-Z]{2}\ ?\d{4,6} | \d\d\ ?[A-Z]{2}\ ?[A-Z]{2}"""
)
_LENGTHS = range(6, 11)
_SIGN_WORDING = re.compile(
    r"^(EXIT|SPEED|LIMIT|ZON[EA]|TEMPO|MAX|ROUTE|HWY|US|GATE|ROOM|BAY|LANE|TEL|UIT|NEXT|EST|[ABEMN]\d{1,3}\ [A-Z]+$)"
    r"|(MPH|KMH|KM|FT|YDS|MIN|AM|PM|ST|RD|AVE|TH)$"
)
_WORD_IN_SMALL_LETTERS = re.compile("[a-z]{4}")
_MOST_LINES = 2
_SURE_PLATE = 0.6


def looks_like_a_registration(text: str) -> bool:
    """Of text in capitals. Dashes, dots and seals part its groups as spaces do."""
    spaced = " ".join(re.findall(r"\w+", text))
    is_long_enough = len(spaced.replace(" ", "")) in _LENGTHS
    return is_long_enough and bool(_REGISTRATION.fullmatch(spaced)) and not _SIGN_WORDING.search(spaced)


def _is_wording(panel: Panel) -> bool:
    """Registrations have digits, and no words in small letters."""
    has_a_word = any(_WORD_IN_SMALL_LETTERS.search(word.text or "") for word in panel.words)
    has_no_digit = bool(panel.text) and not any(map(str.isdigit, panel.text))
    return has_a_word or has_no_digit or bool(_SIGN_WORDING.search(panel.text))


def _plates_in(panel: Panel) -> list[Box]:
    """By its face, or by the pattern of a line that is not on a guide sign."""
    face = panel.sign.face if panel.sign else None
    if panel.sign and face is Face.NUMBER_PLATE and panel.sign.face_confidence >= _SURE_PLATE:
        return [] if _is_wording(panel) else [panel.box]
    if (
        not panel.words
        or (panel.sign and panel.sign.marks is not None)
        or len(panel.lines) > _MOST_LINES
        or colour_name(panel.paper) == "green"
    ):
        return []
    lines = [line for line in (panel.words, *panel.lines) if looks_like_a_registration(Panel([line]).text)]
    return [union(word.outline for word in line) for line in lines]


def hide_number_plates(findings: Findings) -> Findings:
    """Their words stay, with no text, so that a tracker knows them again. A country's band goes with its plate."""
    has_digits = any(character.isdigit() for word in findings.words for character in word.text or "")
    if not has_digits and not any(sign.face is Face.NUMBER_PLATE for sign in findings.signs):
        return findings
    plates = [grow(box, box[3] / 2, box[3] / 4) for panel in find_panels(findings) for box in _plates_in(panel)]
    hidden = {"text": None, "confidence": 0.0, "was_read": True, "is_private": True}
    return Findings(
        [replace(word, **hidden) if mostly_in(word.box, plates) else word for word in findings.words],
        [sign for sign in findings.signs if not mostly_in(sign.box, plates)],
    )
