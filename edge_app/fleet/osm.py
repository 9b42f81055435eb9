"""A sign in OpenStreetMap's terms, as tags for a node beside the road."""

from __future__ import annotations

from edge_app.messages import Measure, SignMessage

_TAGS = {
    "speed_limit": {"traffic_sign": "maxspeed"},
    "speed_limit_end": {"traffic_sign": "maxspeed", "maxspeed": "implicit"},
    "stop": {"traffic_sign": "stop"},
    "yield": {"traffic_sign": "give_way"},
    "height_limit": {"traffic_sign": "maxheight"},
    "width_limit": {"traffic_sign": "maxwidth"},
    "length_limit": {"traffic_sign": "maxlength"},
    "weight_limit": {"traffic_sign": "maxweight"},
    "town_entry": {"traffic_sign": "city_limit", "city_limit": "begin"},
    "town_exit": {"traffic_sign": "city_limit", "city_limit": "end"},
}
_SPEED_KEYS = {"speed_limit": "maxspeed", "speed_advisory": "maxspeed:advisory"}


def _figure(measure: Measure) -> str:
    """Metres and tonnes go without a unit."""
    if measure.unit == "ft":
        feet, inches = divmod(round(measure.value * 12), 12)
        return f"{feet}'{inches}\""
    return f"{measure.value:g} st" if measure.unit == "ton" else f"{measure.value:g}"


def osm_tags(sign: SignMessage) -> dict[str, str]:
    """A speed is left out unless it is sure to hold for everyone: the map would state it without its conditions."""
    tags = dict(_TAGS.get(sign.kind, {}))
    if sign.conditions:
        tags.pop("maxspeed", None)
    elif sign.value and sign.unit and sign.kind in _SPEED_KEYS:
        tags[_SPEED_KEYS[sign.kind]] = f"{sign.value} mph" if sign.unit == "mph" else str(sign.value)
    if sign.measure and tags:
        tags[tags["traffic_sign"]] = _figure(sign.measure)
    return tags


def facing(tags: dict[str, str], facing_deg: float) -> dict[str, str]:
    return tags | {"direction": str(round(facing_deg) % 360)} if tags else tags
