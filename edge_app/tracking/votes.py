"""Many looks at one word or sign, added up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec.structs import replace

from edge_app.messages import Arrow
from edge_app.reading.alphabet import plain
from edge_app.tracking.consensus import Consensus
from edge_app.tracking.post_votes import PostVotes
from edge_app.vision.faces import MAY_SET_A_LIMIT, Face
from edge_app.vision.findings import SignRegion, Strokes, WordRegion, Yuv
from edge_app.vision.validator import evidence

Choice = TypeVar("Choice", bound=Hashable)
_FADE = 0.85
"""Each look fades the earlier ones, so that a lit sign can change its number."""
_MAX_CHOICES = 12
_TRUSTED_TEXT, _STILL_TRUSTED_TEXT = 0.7, 0.25
_SHORT_WORD_LETTERS, _TRUSTED_SHORT_WORD = 3, 0.9
_LONG_WORD_LETTERS, _TRUSTED_LONG_WORD = 6, 0.6
"""Chance seldom spells a long word twice."""
_CONSENSUS_HEIGHT_PX = 7.0
"""Smaller reads make the same mistake every time."""
_CLEAR_MAJORITY = 0.75
_LEAST_LOOKS = 2
_SETTLED_WORD, _SETTLED_WORD_LOOKS = 0.95, 3
_SETTLED_FACE, _SETTLED_FACE_LOOKS = 0.9, 4
_CLEAREST_PX = 32.0
"""Taller letters are no easier to read."""
_FACE_TO_LETTER_HEIGHT = 2.5
_REPEAT_CREDIT, _EVIDENCE_RENEWAL, _SMEARED_QUALITY, _HIDDEN_WEIGHT = 0.25, 0.4, 0.3, 0.3
_MISS_WEIGHT = 0.5
_UNSEEN_ARROW_WEIGHT = 0.2
"""An arrow is missed more often than it is imagined."""
_GIBBERISH_CONFIDENCE, _GIBBERISH_READS, _GIBBERISH_HEIGHT_PX = 0.25, 4, 12


@dataclass
class Tally:
    weight: float = 0.0
    looks: int = 0
    doubt: float = 1.0


@dataclass
class WeightedMean:
    mean: float = 0.0
    weight: float = 0.0

    def add(self, value: float, weight: float) -> None:
        self.weight += weight
        self.mean += (value - self.mean) * weight / self.weight


class Votes(Generic[Choice]):
    def __init__(self) -> None:
        self._tallies: dict[Choice, Tally] = {}

    def add(self, choice: Choice, confidence: float, quality: float) -> None:
        for other in self._tallies.values():
            other.weight *= _FADE
        tally = self._tallies.setdefault(choice, Tally())
        tally.weight += quality * confidence**2 + 1e-9
        tally.looks += 1
        # Looks at one sign share their mistakes, so a repeat removes only a little doubt.
        tally.doubt = min(1 - confidence, tally.doubt * (1 - _REPEAT_CREDIT * confidence**2))
        if len(self._tallies) > _MAX_CHOICES:
            del self._tallies[min(self._tallies, key=lambda key: self._tallies[key].weight)]

    def confidence(self, choice: Choice) -> float:
        tally = self._tallies.get(choice)
        if tally is None:
            return 0.0
        share = tally.weight / sum(other.weight for other in self._tallies.values())
        return (1 - tally.doubt) * min(share / _CLEAR_MAJORITY, 1.0)

    def leader(self) -> tuple[Choice | None, float, int]:
        """The leading choice, its confidence and its number of looks."""
        if not self._tallies:
            return None, 0.0, 0
        choice = max(self._tallies, key=lambda key: self._tallies[key].weight)
        return choice, self.confidence(choice), self._tallies[choice].looks


def _size_quality(height_px: float) -> float:
    return min(height_px, _CLEAREST_PX) ** 2


class WordRecord:
    """The thesis's record of a word: text, colour, stroke width, height and letter count."""

    def __init__(self) -> None:
        self._votes: Votes[str | None] = Votes()
        self._consensus, self._best_look = Consensus(), 0.0
        self.text: str | None = None
        self.confidence = self.evidence = self.slope = self.read_height_px = 0.0
        self.paper: Yuv = (128.0, 128.0, 128.0)
        self.strokes: Strokes | None = None
        self.settled = self.foreign = self.is_private = False
        self._bad_reads = 0
        self._arrows: Counter[Arrow | None] = Counter()
        self._arrow_looks: Counter[Arrow | None] = Counter()

    @property
    def arrow(self) -> Arrow | None:
        leader = max(self._arrows, key=self._arrows.__getitem__, default=None)
        return leader if self._arrow_looks[leader] >= _LEAST_LOOKS else None

    @property
    def shown_text(self) -> str | None:
        """A few letters are easily imagined in a window or a symbol. They may still be a unit, so `text` keeps them."""
        if self.text is None or len(self.text) > _SHORT_WORD_LETTERS or not self.text.isalpha():
            return self.text
        is_large_enough = len(self.text) > 1 or self.read_height_px >= _GIBBERISH_HEIGHT_PX
        return self.text if is_large_enough and self.confidence >= _TRUSTED_SHORT_WORD else None

    @property
    def is_withheld(self) -> bool:
        """It is a number plate, or has been gibberish look after look."""
        return self.is_private or (self._bad_reads >= _GIBBERISH_READS and self.text is None)

    def add(self, word: WordRegion) -> None:
        self.slope = word.slope
        if word.arrow or word.strokes:
            self._arrow_looks[word.arrow] += 1
            self._arrows[word.arrow] += round(word.box[3] ** 2 * (1 if word.arrow else _UNSEEN_ARROW_WEIGHT))
        if not word.was_read:
            return
        self.evidence += (evidence(word) - self.evidence) * (_EVIDENCE_RENEWAL if self.read_height_px else 1.0)
        self.paper, self.strokes = word.paper, word.strokes or self.strokes
        self.read_height_px = word.box[3]
        if word.confidence > _GIBBERISH_CONFIDENCE:
            self._bad_reads = 0
        elif word.box[3] >= _GIBBERISH_HEIGHT_PX:
            self._bad_reads += 1
        self.is_private = self.is_private or word.is_private
        if self.is_private:
            self.text, self.settled = None, True
        else:
            self._take_read(word)

    def _take_read(self, word: WordRegion) -> None:
        key, quality = word.text and plain(word.text), _size_quality(word.box[3]) * (_SMEARED_QUALITY + word.sharpness)
        self._votes.add(key, word.confidence, quality)
        leader, confidence, looks = self._votes.leader()
        # Case and punctuation come from the best look.
        is_news = plain(self.text or "") != key or quality * word.confidence > self._best_look
        least = _TRUSTED_LONG_WORD if key and key.isalpha() and len(key) >= _LONG_WORD_LETTERS else _TRUSTED_TEXT
        if key and key == leader and looks >= _LEAST_LOOKS and confidence >= least and is_news:
            self.text, self._best_look = word.text, quality * word.confidence
        # The last looks at a word are the most smeared, so its text stays until it is clearly outvoted.
        self.confidence = self._votes.confidence(plain(self.text)) if self.text else 0.0
        if word.box[3] >= _CONSENSUS_HEIGHT_PX:
            self._consensus.add(word.text or "", word.confidence, quality)
        if self.confidence < _TRUSTED_TEXT and (agreed := self._consensus.spelling()):
            self.text, self.confidence = agreed[0], agreed[1] * _TRUSTED_TEXT
        elif self.confidence < _STILL_TRUSTED_TEXT:
            self.text = None
        self.foreign = leader is None and looks >= _LEAST_LOOKS
        self.settled = looks >= _SETTLED_WORD_LOOKS and confidence >= _SETTLED_WORD and key == leader


class LatestRead(WordRecord):
    """A record without votes, to measure what they add."""

    def _take_read(self, word: WordRegion) -> None:
        self.text = word.text if word.text and word.confidence >= _TRUSTED_TEXT else None
        self.confidence, self.foreign = word.confidence, word.text is None


class SignRecord:
    def __init__(self) -> None:
        self._faces: Votes[Face] = Votes()
        self._numbers: Votes[int | None] = Votes()
        self.voted = SignRegion((0, 0, 0, 0), Face.NOT_A_SIGN, 0.0)
        self.read_height_px = 0.0
        self.settled = self.steady = False
        self._looks = self._red_looks = self._agreeing_looks = 0
        self._limit_belief, self._rival_belief, self._on_a_vehicle = WeightedMean(), WeightedMean(), WeightedMean()
        self.post = PostVotes()

    def miss(self) -> None:
        """A look at its place found no face at all."""
        self._limit_belief.add(0.0, _MISS_WEIGHT * _size_quality(self.read_height_px / _FACE_TO_LETTER_HEIGHT))
        self.voted = replace(self.voted, limit_belief=self._limit_belief.mean)

    def add(self, sign: SignRegion) -> None:
        self.read_height_px, quality = sign.box[3], _size_quality(sign.box[3] / _FACE_TO_LETTER_HEIGHT)
        self._looks, self._red_looks = self._looks + 1, self._red_looks + sign.has_red_rim
        # A pole passing in front says nothing against what was seen in the clear.
        self._faces.add(
            sign.face, sign.face_confidence, quality * (_HIDDEN_WEIGHT if sign.face is Face.OBSCURED_LIMIT else 1)
        )
        face, face_confidence, face_looks = self._faces.leader()
        if sign.face is face:
            self._numbers.add(sign.number, sign.number_confidence, quality)
        number, number_confidence, number_looks = self._numbers.leader()
        self._limit_belief.add(sign.limit_belief, quality)
        self._rival_belief.add(sign.rival_belief, quality)
        if sign.marks is not None:
            self.post.add(sign.marks, sign.view, sign.box[2], quality)
            self._on_a_vehicle.add(sign.on_a_vehicle, 1.0)  # the nearer looks see less of the vehicle
        # A track can pass from one sign to another. The mean then still speaks for the first, but votes fade.
        is_now_a_limit = face in MAY_SET_A_LIMIT and face_looks >= _LEAST_LOOKS and face_confidence >= _SETTLED_FACE
        self.voted = replace(
            sign,
            face=sign.face if face is None else face,
            face_confidence=face_confidence if face_looks >= _LEAST_LOOKS else 0.0,
            number=number if number_looks >= _LEAST_LOOKS else None,
            number_confidence=number_confidence,
            has_red_rim=2 * self._red_looks >= self._looks,
            limit_belief=max(self._limit_belief.mean, face_confidence if is_now_a_limit else 0.0),
            on_a_vehicle=self._on_a_vehicle.mean,
            rival_belief=self._rival_belief.mean,
        )
        self._agreeing_looks = self._agreeing_looks + 1 if sign.face is face else 0
        self.steady = self._agreeing_looks >= _LEAST_LOOKS
        self.settled = face_looks >= _SETTLED_FACE_LOOKS and face_confidence >= _SETTLED_FACE
