"""Lines of text as ink masks, composed from cached glyphs of Debian's fonts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from edge_app.errors import SignTrackError

FONT_ROOT, TEX_FONT_ROOT = Path("/usr/share/fonts"), Path("/usr/share/texlive/texmf-dist/fonts")
CAP_PX = 40
BASELINE_PX = 56
LINE_PX = 74

FAMILIES = {
    "road": ("roadgeek", "opendin"),
    "sans": ("open-sans", "roboto", "lato", "cantarell", "cabin", "oxygen", "league-spartan"),
    "mixed": ("liberation2", "dejavu", "freefont", "urw-base35", "quicksand", "comfortaa"),
    "display": ("vollkorn", "ebgaramond", "comic-neue", "lobster", "kaushanscript", "dancingscript"),
    "shop": tuple(
        """
        alegreya alfaslabone almendra antt archivo arvo atkinson bebas-neue beteckna bitter chivo cinzel cooperhewitt
        cormorantgaramond cuprum cyklop dosis eczar fira forum gillius iwona josefin jura leckerli-one lexend
        librebaskerville librebodoni librecaslon librefranklin lobstertwo marcellus merriweather mintspirit montserrat
        national-park nunito overlock play playfair quattrocento raleway rosario routed-gothic sourcesanspro spectral
        staypuft tomsontalks yanone-kaffeesatz
        """.split()  # noqa: SIM905
    ),
    "signwriter": ("qualitype",),
    "foreign": ("wqy", "freefont", "dejavu"),
}
SHARES = {"road": 15, "sans": 13, "mixed": 17, "display": 5, "shop": 30, "signwriter": 20}
NOT_LETTERING = (
    "D050000L",
    "StandardSymbols",
    "Math",
    "Initials",
    "Hairline",
    "Thin",
    "ExtraLight",
    "DingBits",
    "StoryTime",
)
NOT_ON_SIGNS = ("Italic", "Oblique", "Light", "Mono", "Serif")


class Font:
    """One typeface, scaled so that its capitals are `CAP_PX` high."""

    def __init__(self, path: Path) -> None:
        self.name = path.stem
        self.characters = frozenset(map(chr, TTFont(path, fontNumber=0, lazy=True).getBestCmap()))
        cap = -ImageFont.truetype(path, 100).getbbox("H", anchor="ls")[1]
        self._face = ImageFont.truetype(path, 100 * CAP_PX / cap)
        self._glyphs: dict[str, tuple[np.ndarray, int, float]] = {}

    def glyph(self, character: str) -> tuple[np.ndarray, int, float]:
        """The mask, its offset from the pen, and the pen's advance."""
        if character not in self._glyphs:
            left, _, right, _ = self._face.getbbox(character, anchor="ls")
            image = Image.new("L", (max(int(right - left), 1), LINE_PX))
            ImageDraw.Draw(image).text((-left, BASELINE_PX), character, 255, self._face, anchor="ls")
            self._glyphs[character] = np.asarray(image), int(left), self._face.getlength(character)
        return self._glyphs[character]


def font_paths(package: str) -> list[Path]:
    system, tex = FONT_ROOT.glob(f"*type/{package}/**/*.[ot]t[fc]"), TEX_FONT_ROOT.glob(f"*type/*/{package}/*.[ot]tf")
    paths = sorted([*system, *tex])
    if not paths:
        raise SignTrackError(f"no '{package}' fonts: install the packages listed in docs/training.md")
    return paths


@cache
def fonts(family: str) -> list[list[Font]]:
    """The fonts of each package in a family; drawing a package first keeps large ones from dominating."""
    return [
        [Font(path) for path in font_paths(package) if not any(part in path.name for part in NOT_LETTERING)]
        for package in FAMILIES[family]
    ]


def pick_font(rng: Random, text: str, family: str | None = None) -> Font:
    """A font that has every character of `text`."""
    for attempt in range(200):
        chosen = family or rng.choices(list(SHARES), list(SHARES.values()))[0]
        font = rng.choice(rng.choice(fonts(chosen if attempt < 20 else "foreign")))
        if font.characters.issuperset(text):
            return font
    raise ValueError(f"no font has every character of {text!r}")


@cache
def sign_fonts() -> tuple[list[Font], list[Font]]:
    """Highway alphabets, and the upright sans-serif faces that other countries' alphabets resemble."""
    plain = ("Sans", "Roboto", "Lato", "Cabin", "Cantarell", "Gothic", "Spartan", "Quicksand-B")
    others = [f for family in ("sans", "mixed") for package in fonts(family) for f in package]
    upright = [f for f in others if not any(part in f.name for part in NOT_ON_SIGNS)]
    return [f for package in fonts("road") for f in package], [
        f for f in upright if any(part in f.name for part in plain)
    ]


def pick_sign_font(rng: Random, highway_share: float = 0.6) -> Font:
    highway, others = sign_fonts()
    return rng.choice(highway if rng.random() < highway_share else others)


@dataclass
class Line:
    """Ink on a strip `LINE_PX` high, with the tight (left, top, right, bottom) of each word."""

    mask: np.ndarray
    words: list[tuple[str, tuple[int, int, int, int]]]


def _shrunk(mask: np.ndarray, scale: float) -> np.ndarray:
    matrix = np.array([[scale, 0, 0], [0, scale, BASELINE_PX * (1 - scale)]])
    return cv2.warpAffine(mask, matrix, (max(round(mask.shape[1] * scale), 1), LINE_PX))


def set_line(text: str, font: Font, tracking: float = 0.0, space: float = 0.5, small_caps: float = 1.0) -> Line:
    """`tracking` and `space` are in cap heights. `small_caps` scales all but the first letter of each word."""
    placed, pen = [], 0.0
    for word in text.split():
        glyphs = []
        for character in word:
            mask, offset, advance = font.glyph(character)
            if glyphs and small_caps < 1:
                mask, advance = _shrunk(mask, small_caps), advance * small_caps
            glyphs.append((mask, round(pen) + offset))
            pen += advance + tracking * CAP_PX
        placed.append((word, glyphs))
        pen += (space + max(tracking, 0.0)) * CAP_PX
    spans = [(x, x + mask.shape[1]) for _, glyphs in placed for mask, x in glyphs]
    origin = min(left for left, _ in spans)
    strip = np.zeros((LINE_PX, max(right for _, right in spans) - origin), np.uint8)
    words = []
    for word, glyphs in placed:
        for mask, x in glyphs:
            target = strip[:, x - origin : x - origin + mask.shape[1]]
            np.maximum(target, mask, out=target)
        left = glyphs[0][1] - origin
        ink = strip[:, left : glyphs[-1][1] - origin + glyphs[-1][0].shape[1]] > 64
        rows, columns = np.flatnonzero(ink.any(1)), np.flatnonzero(ink.any(0))
        if len(rows):
            words.append((word, (left + columns[0], rows[0], left + columns[-1] + 1, rows[-1] + 1)))
    return Line(strip, words)
