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
    STRUCK_LIMIT = 19
    BLACK_RING = 20
    WIDTH_LIMIT = 21
    LENGTH_LIMIT = 22
    TOWN_ENTRY = 23
    TOWN_EXIT = 24
    HOME_ZONE = 25
    HOME_ZONE_END = 26
    MOTORWAY = 27
    MOTORWAY_END = 28
    SIGN_BACK = 29
    NUMBER_PLATE = 30
    VEHICLE = 31
    """The answer on the wide view around a sticker."""


class Mark(IntEnum):
    """What may be printed with a limit, on its face, its board or a plate. The output channels of `post.onnx`."""

    NOTHING = 0
    PRINT = 1
    UNIT = 2
    LORRY = 3
    TRAILER = 4
    BUS = 5
    WET = 6
    SNOW = 7
    ARROW_ASIDE = 8
    ARROW_ALONG = 9
    CAMERA = 10
    SYMBOL = 11


LIMIT_FACES = (Face.ROUND_LIMIT, Face.SPEED_LIMIT_PANEL, Face.MAXIMUM_PANEL)
POST_FACES = (*LIMIT_FACES, Face.BLACK_RING, Face.LIMIT_END)
"""Their meaning depends on what stands with them."""
MAY_SET_A_LIMIT = (*POST_FACES, Face.OBSCURED_LIMIT, Face.TOWN_EXIT)
PLACE_FACES = (Face.TOWN_ENTRY, Face.TOWN_EXIT, Face.HOME_ZONE, Face.HOME_ZONE_END, Face.MOTORWAY, Face.MOTORWAY_END)
"""These change the limit by law."""
NOT_THIS_NUMBER = (
    Face.STRUCK_LIMIT, Face.LIMIT_END, Face.BLACK_RING, Face.HEIGHT_LIMIT, Face.WEIGHT_LIMIT, Face.WIDTH_LIMIT,
    Face.LIMIT_AHEAD,
)  # fmt: skip
"""These carry a number that reads as well as a limit's."""
WRITTEN_MARKS = (Mark.PRINT, Mark.UNIT)
STRUCK_FACES = (Face.LIMIT_END, Face.STRUCK_LIMIT, Face.TOWN_EXIT)
WORDLESS_FACES = (
    Face.SYMBOL, Face.YIELD, Face.HOME_ZONE, Face.HOME_ZONE_END, Face.MOTORWAY, Face.MOTORWAY_END, Face.SIGN_BACK,
    Face.NUMBER_PLATE,
)  # fmt: skip
NO_DIGIT = 10
"""The class of an empty hundreds, tens or units place."""
