"""The kinds of sign face that can be told apart by shape, colour and layout alone."""

from enum import IntEnum


class Face(IntEnum):
    """The values are the output columns of `sign_face.onnx`."""

    NOT_A_SIGN = 0
    ROUND_LIMIT = 1
    SPEED_LIMIT_PANEL = 2
    MAXIMUM_PANEL = 3
    LIMIT_END = 4
    STOP = 5
    YIELD = 6
    NO_ENTRY = 7
    ROAD_WORK = 8
    HEIGHT_LIMIT = 9
    WEIGHT_LIMIT = 10
    ADVISORY = 11
    LIMIT_AHEAD = 12
    MINIMUM = 13
    ROUTE = 14
    PARKING = 15
    SYMBOL = 16
    LETTERED_PANEL = 17
    OBSCURED_LIMIT = 18


LIMIT_FACES = (Face.ROUND_LIMIT, Face.SPEED_LIMIT_PANEL, Face.MAXIMUM_PANEL)
WORDLESS_FACES = (Face.SYMBOL, Face.YIELD)
NO_DIGIT = 10
"""The class of an empty hundreds, tens or units place."""
