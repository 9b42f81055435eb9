"""Boxes: x, y, width and height in source pixels."""

from __future__ import annotations

from collections.abc import Iterable

Box = tuple[float, float, float, float]


def centre(box: Box) -> tuple[float, float]:
    return box[0] + box[2] / 2, box[1] + box[3] / 2


def around(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, width, height


def area(box: Box) -> float:
    return box[2] * box[3]


def grow(box: Box, sides: float, above_below: float) -> Box:
    return box[0] - sides, box[1] - above_below, box[2] + 2 * sides, box[3] + 2 * above_below


def shared_width(a: Box, b: Box) -> float:
    """Negative when there is a gap between them."""
    return min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])


def shared_height(a: Box, b: Box) -> float:
    return min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])


def shared_area(a: Box, b: Box) -> float:
    if a[0] >= b[0] + b[2] or b[0] >= a[0] + a[2] or a[1] >= b[1] + b[3] or b[1] >= a[1] + a[3]:
        return 0.0  # most pairs are apart, and this runs for every pair
    return shared_width(a, b) * shared_height(a, b)


def iou(a: Box, b: Box) -> float:
    shared = shared_area(a, b)
    return shared / (area(a) + area(b) - shared) if shared else 0.0


def covered(part: Box, whole: Box) -> float:
    """The share of `part` that lies in `whole`."""
    shared = shared_area(part, whole)
    return shared / area(part) if shared else 0.0


def mostly_in(box: Box, regions: Iterable[Box]) -> bool:
    return sum(covered(box, region) for region in regions) > 0.5


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*((x, y, x + w, y + h) for x, y, w, h in boxes), strict=True)
    return min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops)


def intersection(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), max(shared_width(a, b), 0.0), max(shared_height(a, b), 0.0)


def clip(box: Box, size: tuple[int, int]) -> Box:
    left, top = min(max(box[0], 0.0), size[0]), min(max(box[1], 0.0), size[1])
    right, bottom = min(box[0] + box[2], size[0]), min(box[1] + box[3], size[1])
    return left, top, max(right - left, 0.0), max(bottom - top, 0.0)


def in_pixels(shares: Box, size: tuple[float, float]) -> Box:
    return shares[0] * size[0], shares[1] * size[1], shares[2] * size[0], shares[3] * size[1]


def in_shares_of(unit: Box, box: Box) -> Box:
    """In the widths and heights of `unit`, from its corner."""
    return (box[0] - unit[0]) / unit[2], (box[1] - unit[1]) / unit[3], box[2] / unit[2], box[3] / unit[3]


def carried(box: Box, before: Box, after: Box) -> Box:
    """Where `box` goes when what it is fixed to goes from `before` to `after`."""
    x, y, width, height = in_pixels(in_shares_of(before, box), after[2:])
    return after[0] + x, after[1] + y, width, height


def rounded(box: Box) -> Box:
    return round(box[0], 1), round(box[1], 1), round(box[2], 1), round(box[3], 1)
