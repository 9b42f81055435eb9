"""The ICDAR Robust Reading formats as our labels. A quadrilateral becomes the level box around it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from msgspec import convert

from edge_app.evaluation.label_text import blaming, read_lines, read_text
from edge_app.evaluation.labels import ClipLabel, FrameLabel, StillLabel, WordLabel

_NUMBER = r"(-?\d+(?:\.\d+)?)"
_QUADRILATERAL = re.compile(r"\s*,\s*".join([_NUMBER] * 8) + r"(?:\s*,(.*))?")
_RECTANGLE = re.compile(r"[,\s]+".join([_NUMBER] * 4) + r'[,\s]+"(.*)"')
_UNREADABLE = ("###", "##DONT#CARE##")


def _word(coordinates: Sequence[str], text: str, ignore: bool = False, track: int | None = None) -> WordLabel:
    """`coordinates` are x and y in turn."""
    xs, ys = [float(x) for x in coordinates[::2]], [float(y) for y in coordinates[1::2]]
    box, ignore = (min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)), ignore or text in _UNREADABLE
    return convert({"box": box, "text": None if ignore else text or None, "ignore": ignore, "track": track}, WordLabel)


def read_2015_words(path: Path) -> list[WordLabel]:
    """A `gt_*.txt` of the incidental set, or of the focused one, which has two corners and quotes its text."""
    words = []
    for where, line in read_lines(path):
        with blaming(where):
            if not (fields := _QUADRILATERAL.fullmatch(line) or _RECTANGLE.fullmatch(line)):
                raise ValueError("expected x1,y1,x2,y2,x3,y3,x4,y4,text")
            *coordinates, text = fields.groups("")
            words.append(_word(coordinates, text.strip()))
    return words


def read_xml(path: Path) -> list[StillLabel] | ClipLabel:
    with blaming(path):
        try:
            root = fromstring(read_text(path))  # some files declare ASCII and hold UTF-8
        except UnicodeDecodeError:
            root = fromstring(path.read_bytes())
        match root.tag.lower():
            case "tagset":
                return [_scene(image) for image in root.iter("image")]
            case "imagelist":
                return [StillLabel(image=_need(crop, "file"), text=_need(crop, "tag")) for crop in root.iter("image")]
            case "frames":
                return ClipLabel(frames=[_frame(frame) for frame in root.iter("frame")])
        raise ValueError(f"<{root.tag}> is not an ICDAR format; expected <tagset>, <imagelist> or <Frames>")


def _need(element: Element, attribute: str) -> str:
    if attribute not in element.attrib:
        raise ValueError(f"a <{element.tag}> has no {attribute}")
    return element.attrib[attribute]


def _scene(image: Element) -> StillLabel:
    if not (name := image.findtext("imageName", "").strip()):
        raise ValueError("an <image> has no <imageName>")
    words = [
        {"box": [float(_need(tagged, key)) for key in ("x", "y", "width", "height")], "text": tagged.findtext("tag")}
        for tagged in image.iter("taggedRectangle")
    ]
    # Street View Text borrows the format, and labels only the words of its lexicon.
    return StillLabel(image=name, words=convert(words, list[WordLabel]), complete=image.find("lex") is None)


def _frame(frame: Element) -> FrameLabel:
    if (number := int(_need(frame, "ID"))) < 1:
        raise ValueError(f"frame {number}: frames count from 1")
    words, tracks = [], set()
    for word in frame.iter("object"):
        track, coordinates = int(_need(word, "ID")), [_need(p, axis) for p in word.iter("Point") for axis in "xy"]
        if not coordinates:
            raise ValueError(f"frame {number}: object {track} has no <Point>")
        # A few published frames give two words one id.
        ignore = word.get("Quality", "").upper() == "LOW" or track in tracks
        words.append(_word(coordinates, word.get("Transcription", ""), ignore, track))
        tracks.add(track)
    return FrameLabel(frame=number - 1, words=words)
