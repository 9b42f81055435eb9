"""Names a sign's face, and gives a first opinion on its number, from the full-resolution crop."""

from __future__ import annotations

import numpy as np

from edge_app.geometry import Box, around, centre, grow
from edge_app.inference import Model, softmax
from edge_app.picture import Picture
from edge_app.vision.colour import colour_name, median_colour, same_paint
from edge_app.vision.faces import MAY_SET_A_LIMIT, NO_DIGIT, NOT_THIS_NUMBER, Face
from edge_app.vision.findings import SignRegion, Yuv
from edge_app.vision.thog import Floats

SIDE_PX = 48
_ENDS = (Face.LIMIT_END, Face.BLACK_RING)
"""From afar, an end's stripes fade and leave a black ring."""
_MARGIN = 0.1
_MOUNTING_FACES = 10
_FLANKS = np.ix_(np.arange(20, 28), np.array([10, 12, 35, 37]))
"""Left and right of the middle: inside any shape of sign, and mostly clear of its symbol."""
_SURROUND = np.ix_(np.arange(20, 28), np.array([0, 1, 46, 47]))
_FOOT, _CORNERS = (np.ix_(np.arange(38, 41), np.array(x)) for x in ([21, 23, 25, 27], [7, 8, 39, 40]))
_CHROMA_RADII = np.hypot(*np.mgrid[: SIDE_PX // 2, : SIDE_PX // 2] - (SIDE_PX // 2 - 1) / 2)
_MIDDLE, _RINGS = _CHROMA_RADII < 4.5, [abs(_CHROMA_RADII - radius) < 0.6 for radius in (7.5, 8.5, 9.5)]
_LEAST_REDNESS, _GREENEST_RIM = 1.5, 121
_WAVERING, _LIKELY_BLACK, _PLAINLY_RED, _WELL_LIT_LUMA = 0.03, 0.3, 8.0, 80


def face_patch(picture: Picture, box: Box) -> Picture:
    return picture.patch(grow(box, _MARGIN * box[2], _MARGIN * box[3]), (SIDE_PX, SIDE_PX))


def mounting_window(face: Box) -> Box:
    """Wide enough to take in most of a lorry's back around a sticker."""
    return around(*centre(face), _MOUNTING_FACES * face[3], _MOUNTING_FACES * face[3])


def _number(digits: list[int]) -> int | None:
    written = "".join(" " if digit == NO_DIGIT else str(digit) for digit in digits).lstrip()
    return int(written) if written.isdigit() and written[0] != "0" else None


def _has_red_rim(patch: Picture) -> bool:
    """Against the middle rather than against grey, since dusk turns a whole sign blue."""
    middle, *rings = (float(patch.chroma[1][part].mean()) for part in (_MIDDLE, *_RINGS))
    rim = max(rings)
    is_monochrome = patch.chroma.min() == patch.chroma.max()  # then there is nothing to go by
    return bool(is_monochrome or (rim - middle > _LEAST_REDNESS and rim > _GREENEST_RIM))


def _has_square_corners(patch: Picture) -> bool:
    """Whether the paper reaches into the lower corners, where a shield narrows."""
    paper, corners = (median_colour(patch.luma[y, x], patch.chroma[:, y // 2, x // 2]) for y, x in (_FOOT, _CORNERS))
    return same_paint(paper, corners)


def _paper(patch: Picture, face: Face) -> Yuv:
    """A warning diamond may be boxed by the white limit that it pictures, so its own colour is then outside."""
    places = (_FLANKS, _SURROUND) if face is Face.LIMIT_AHEAD else (_FLANKS,)
    inside, *outside = (median_colour(patch.luma[y, x], patch.chroma[:, y // 2, x // 2]) for y, x in places)
    return outside[0] if outside and colour_name(inside) == "white" and colour_name(outside[0]) == "yellow" else inside


def _beliefs(model: Model, patches: list[Picture]) -> list[Floats]:
    return list(map(softmax, model(np.array([p.luma[None] for p in patches]), np.array([p.chroma for p in patches]))))


def _settled_by_colour(faces: Floats, patch: Picture) -> Floats:
    """At dusk a red ring looks black, so the net wavers between the two. In good light the ring's colour decides."""
    if min(faces[Face.ROUND_LIMIT], faces[Face.BLACK_RING]) < _WAVERING:
        return faces
    redness = float(np.median(patch.chroma[1][_RINGS[1]]) - patch.chroma[1][_MIDDLE].mean())
    is_well_lit = np.percentile(patch.luma, 80) > _WELL_LIT_LUMA and patch.chroma.min() < patch.chroma.max()
    is_black = is_well_lit and redness < _LEAST_REDNESS and faces[Face.BLACK_RING] > _LIKELY_BLACK
    if not (is_black or redness > _PLAINLY_RED):
        return faces
    ring, other = (Face.BLACK_RING, Face.ROUND_LIMIT) if is_black else (Face.ROUND_LIMIT, Face.BLACK_RING)
    settled = faces.copy()
    settled[ring], settled[other] = faces[ring] + faces[other], 0
    return settled


def _verdict(box: Box, patch: Picture, faces: Floats, digits: Floats) -> SignRegion:
    faces = _settled_by_colour(faces, patch)
    face = Face(int(faces.argmax()))
    if face in (Face.NOT_A_SIGN, Face.VEHICLE):  # most are
        return SignRegion(box, Face.NOT_A_SIGN, float(faces.max()))
    return SignRegion(
        box=box,
        face=face,
        face_confidence=float(faces[list(_ENDS)].sum() if face in _ENDS else faces.max()),
        number=_number(digits.argmax(1).tolist()),
        number_confidence=float(digits.max(1).prod()),
        paper=_paper(patch, face),
        has_red_rim=face is Face.ROUND_LIMIT and _has_red_rim(patch),
        has_square_corners=face is Face.ROUTE and _has_square_corners(patch),
        rival_belief=float(faces[list(NOT_THIS_NUMBER)].sum()),
        limit_belief=float(faces[list(MAY_SET_A_LIMIT)].sum()),
    )


def classify_faces(model: Model, picture: Picture, boxes: list[Box]) -> list[SignRegion]:
    if not boxes:
        return []
    patches = [face_patch(picture, box) for box in boxes]
    return list(map(_verdict, boxes, patches, *_beliefs(model, patches)))


def on_a_vehicle(model: Model, picture: Picture, face: Box) -> float:
    """The belief that a face is stuck on the back of a lorry or a bus."""
    faces, _ = _beliefs(model, [face_patch(picture, mounting_window(face))])
    return float(faces[0, Face.VEHICLE])


def classify_framings(model: Model, picture: Picture, framings: list[Box]) -> SignRegion:
    """One sign from several boxes, the best first. A mistake seldom survives a change of framing."""
    patches = [face_patch(picture, box) for box in framings]
    faces, digits = (beliefs.mean(0) for beliefs in _beliefs(model, patches))
    return _verdict(framings[0], patches[0], faces, digits)
