"""What rendered lettering says: dictionary words, road words, numbers, codes and other scripts."""

from __future__ import annotations

import itertools
import string
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import wordfreq

from edge_app.errors import SignTrackError
from edge_app.reading.alphabet import ALPHABET

DICTIONARY = Path("/usr/share/dict/words")
LANGUAGES = {"en": 12, "de": 1, "fr": 1, "es": 1, "it": 0.5, "nl": 0.5}
ROAD_WORDS = """
    SPEED LIMIT MAXIMUM MINIMUM STOP YIELD EXIT ONLY AHEAD END BEGIN BEGINS SCHOOL ZONE WORK ROAD WHEN
    FLASHING CHILDREN ARE PRESENT TRUCKS TRUCK NIGHT MPH km/h DETOUR CLOSED LANE LEFT RIGHT KEEP MERGE NORTH
    SOUTH EAST WEST MILE MILES FEET FT TONS WEIGHT CLEARANCE PARKING NO DO NOT ENTER WRONG WAY ONE ALL TURN
    NEXT RAMP BRIDGE St Ave Rd Blvd Dr Ln Hwy Pkwy Street Avenue Route TO JCT AM PM MON FRI DAYS YOUR REDUCED
    SLOW CAUTION GIVE BUS CENTER Airport City Centre Zentrum Ausfahrt Umleitung Nässe bei Straße Rue Sortie
    RAPPEL ARRÊT ÉCOLE Salida Calle Uscita Via Uit Nord Süd Ost OPEN SALE HOTEL BANK CAFE FOOD SHOP the of and
    for in at on by is a & m km t h
""".split()  # noqa: SIM905
ACCENTED = {
    "a": "àáâãäåæą", "c": "çćč", "e": "èéêëęě", "i": "íîï", "l": "ł", "n": "ñń", "o": "óôõöøő",
    "r": "ř", "s": "ßśšş", "u": "ùúûü", "y": "ý", "z": "żž",
}  # fmt: skip
OTHER_SCRIPTS = (
    "абвгдежзийклмнопрстуфхцчшщыьэюя",
    "АБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЫЬЭЮЯ",
    "αβγδεζηθικλμνξοπρστυφχψω",
    "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ",
    *(
        "".join(map(chr, range(first, last)))
        for first, last in (
            (0x5D0, 0x5EA),  # Hebrew
            (0xFE8F, 0xFEF4),  # Arabic, in its joined forms
            (0x915, 0x939),  # Devanagari
            (0xE01, 0xE2E),  # Thai
            (0x3042, 0x3093),  # Hiragana
            (0x4E00, 0x6000),  # Han
            (0x6000, 0x9000),
            (0xAC00, 0xB400),  # Hangul
        )
    ),
)
LATIN_LOOKALIKES = frozenset("аеорсухАВЕЗКМНОРСТУХοινυκΑΒΕΖΗΙΚΜΝΟΡΤΥΧ")


@cache
def dictionary() -> list[list[str]]:
    """Words by length, so that short ones are drawn as often as signs use them."""
    if not DICTIONARY.exists():
        raise SignTrackError(f"no word list at {DICTIONARY}: install the packages listed in docs/training.md")
    words = [w for w in DICTIONARY.read_text("utf-8").split() if w.isascii() and w.isalpha()]
    return [[w for w in words if len(w) == length] for length in range(2, 13)]


@cache
def common_words() -> tuple[list[str], list[float]]:
    """Words and names of the languages that the alphabet covers best, with cumulative weights."""
    weights: Counter[str] = Counter()
    for language, share in LANGUAGES.items():
        for text, frequency in itertools.islice(wordfreq.get_frequency_dict(language).items(), 40_000):
            if text.isalpha() and set(text + text.upper()) <= set(ALPHABET) and len(text) <= 14:
                weights[text] += share * frequency**0.55
    return list(weights), list(itertools.accumulate(weights.values()))


def number(rng: Random) -> str:
    n, digit = rng.randint, rng.randint(0, 9)
    forms = (
        f"{5 * n(1, 28)}", f"{5 * n(1, 28)}", f"{5 * n(1, 28)}", f"{n(0, 99)}", f"{n(100, 999)}",
        f"{n(1000, 99999)}", f"{n(1, 12)}{rng.choice('.,')}{digit}{rng.choice(('', 'm', 't'))}",
        f"{n(1, 12)}:{n(0, 5)}0", f"{n(6, 22)}-{n(6, 22)}{rng.choice(('', 'h'))}", f"1/{n(2, 4)}",
        f"{rng.choice('ABEMNDSI')}{n(1, 299)}", f"{n(1, 99)}{rng.choice('ABCtm%')}", f"{n(1, 9)}00m",
        f"{rng.choice('$€£')}{n(1, 99)}{rng.choice(('', f'.{n(10, 99)}'))}", f"{n(9, 16)}'-{digit}\"",
        f"{n(1, 12)}{rng.choice(('AM', 'PM', 'am', 'pm', 'th'))}",
    )  # fmt: skip
    return rng.choice(forms)


def word(rng: Random) -> str:
    """One word of the reader's alphabet."""
    draw = rng.random()
    if draw < 0.14:
        return number(rng)
    if draw < 0.21:
        letters = rng.choice((string.ascii_uppercase + string.digits, string.ascii_letters))
        return "".join(rng.choices(letters, k=rng.randint(1, 7)))
    if draw < 0.32:
        text = rng.choice(ROAD_WORDS)
    elif draw < 0.8:
        words, weights = common_words()
        (text,) = rng.choices(words, cum_weights=weights)
    else:
        text = rng.choice(rng.choices(dictionary(), (3, 7, 11, 11, 10, 9, 7, 5, 3, 2, 1))[0])
    if rng.random() < 0.08:  # place names of any language: two halves that no dictionary joins
        other = rng.choice(dictionary()[4])
        text = text[: rng.randint(2, 5)] + rng.choice(("", "", "", "-", "'", "&", "/")) + other[-4:]
    if rng.random() < 0.05:
        text = "".join(rng.choice(ACCENTED[c]) if c in ACCENTED and rng.random() < 0.3 else c for c in text)
    cased = rng.choices((text.upper(), text.capitalize(), text.lower(), text), (45, 30, 15, 10))[0]
    text = cased if set(cased) <= set(ALPHABET) else text
    if rng.random() < 0.06:
        text = rng.choice(("{}.", "{},", "{}:", "{}!", "{}?", "({})", "{}'s", '"{}"', "#{}", "@{}", "{}+")).format(text)
    return text


def foreign_word(rng: Random) -> str:
    """Letters of another script, with at least one that no Latin letter resembles."""
    letters = rng.choice(OTHER_SCRIPTS)
    while True:
        text = "".join(rng.choices(letters, k=rng.randint(2, 4 if len(letters) > 200 else 9)))
        if not LATIN_LOOKALIKES.issuperset(text):
            return text


def phrase(rng: Random, most_words: int = 3) -> str:
    """A few words in the same case."""
    text = " ".join(word(rng) for _ in range(rng.randint(1, most_words)))
    cased = rng.choice((text.upper(), text.title(), text.lower(), text))
    return cased if set(cased) <= set(ALPHABET) else text
