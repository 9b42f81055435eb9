"""Accounts for all that stands with a number. Whatever is not known to be harmless is a condition."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

from edge_app.messages import UNKNOWN_PLAQUE, UNREAD_PLAQUE
from edge_app.signs.panels import Panel
from edge_app.signs.plaques import Surroundings
from edge_app.signs.plates import bare_length, says_along
from edge_app.signs.rules import Rule, Rules
from edge_app.vision.faces import Mark

_PICTOGRAM_CONDITIONS = {
    Mark.LORRY: "trucks", Mark.TRAILER: "trailers", Mark.BUS: "buses", Mark.WET: "wet", Mark.SNOW: "snow",
    Mark.ARROW_ASIDE: "arrow", Mark.ARROW_ALONG: "stretch", Mark.SYMBOL: UNKNOWN_PLAQUE,
}  # fmt: skip
_LOWEST_UNIT = 1.2
"""In face heights. A unit is on the face, so a mark that reaches lower has run into a plate."""
_SURE_PICTOGRAM = 0.8
_OPEN_TO_EXCEPTIONS = {"trucks", "trailers", "buses", "arrow", "school"}
"""One more word can turn these round, as in "except buses" or END SCHOOL ZONE. A time or a weather only narrows."""
BY_DISTANCE = frozenset({"distance", "stretch"})
"""A length alone means "in 300 m", and with `stretch` "for 300 m"."""
UNCERTAIN = {UNREAD_PLAQUE, UNKNOWN_PLAQUE, "exception"}
"""With these the sign may or may not be everyone's limit."""
_LEGEND = ("SPEED", "LIMIT", "MAXIMUM")
_LIKE_THE_LEGEND = 0.55
_SURE_WORD = 0.8
_LEAST_LETTERS = 3
"""Fewer, on a face, are a bolt or a misread number."""


def may_bind_everyone(conditions: Iterable[str]) -> bool:
    """False only if the sign is surely for some vehicles, times or lanes."""
    names = set(conditions)
    narrows = bool(names - UNCERTAIN - BY_DISTANCE - _OPEN_TO_EXCEPTIONS) and "exception" not in names
    return not narrows and (names <= BY_DISTANCE or bool(names & UNCERTAIN))


def _stray_words(panel: Panel) -> str:
    """The sure words on the face, less its legend however badly that is spelt."""
    own = [word for word in panel.words if panel.sign is None or panel.sign.moves_with(word)]
    words = Panel([own]).spelling(_SURE_WORD).split()
    lettered = (word for word in words if sum(map(str.isalpha, word)) >= _LEAST_LETTERS)
    return " ".join(word for word in lettered if not difflib.get_close_matches(word, _LEGEND, 1, _LIKE_THE_LEGEND))


def conditions_of(panel: Panel, around: Surroundings, rule: Rule, rules: Rules) -> list[str]:
    # The 80 of a disc that says "80 km" is no distance.
    legend = " ".join(word.text for word in panel.words if word.text and word not in panel.numerals)
    # On an end sign, END SCHOOL ZONE says what it is that ends.
    tidy = str if rule.kind == "speed_limit_end" else rules.without_harmless
    wordings = [bare_length(text) for text in around.wordings]
    names = {name for text in (legend, *wordings) for name in rules.conditions_in(tidy(text))}
    if any(map(says_along, around.wordings)):
        names.add("stretch")
    doubts = {UNREAD_PLAQUE} if around.has_unread_print else set()
    for mark in (each for each in around.marks if not each.text):
        _, top, _, height = mark.place
        is_unread = top + height >= _LOWEST_UNIT if mark.kind is Mark.UNIT else mark.kind_confidence < _SURE_PICTOGRAM
        if is_unread:
            doubts.add(UNREAD_PLAQUE)
        elif mark.kind in _PICTOGRAM_CONDITIONS:
            names.add(_PICTOGRAM_CONDITIONS[mark.kind])
    if "stretch" in names:
        names.add("distance")
    named_by_the_rule = {
        *rule.words_matched(panel.text, around.wordings),
        *(word.text or "" for word in panel.numerals),
    }
    left_over = {word for text in (_stray_words(panel), *wordings) for word in rules.left_over(text)}
    left_over |= {text for text in around.beside if rules.conditions_in(rules.without_harmless(text))}
    if any(re.search(r"\w", word) for word in left_over - named_by_the_rule):
        doubts.add(UNKNOWN_PLAQUE)
    if may_bind_everyone(names | doubts):
        return sorted(names | doubts)
    # Hours are acted on, so it matters if another plate may narrow them.
    return sorted(names | (doubts & {UNREAD_PLAQUE}) if "times" in names else names)
