"""JSON Schemas in the subset that Foxglove reads: no references, unions or arrays of arrays."""

from __future__ import annotations

from typing import Any

import msgspec
from msgspec import Struct

from edge_app.recording.format import HINTS, IMAGES, POSITION, VIDEO

_NAMES = {
    VIDEO: "foxglove.CompressedVideo",
    IMAGES: "foxglove.CompressedImage",
    POSITION: "foxglove.LocationFix",
    HINTS: "signtrack.Hint",
}
Node = dict[str, Any]


def _plain(node: Node, definitions: Node) -> Node | None:
    """None for what the subset cannot say. Foxglove still shows such a field's values."""
    if "$ref" in node:
        return _plain(definitions[node["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in node:
        return _plain(next(option for option in node["anyOf"] if option.get("type") != "null"), definitions)
    if node.get("type") == "object":
        fields = {name: _plain(field, definitions) for name, field in node.get("properties", {}).items()}
        return {"type": "object", "properties": {name: field for name, field in fields.items() if field}}
    if node.get("type") == "array":
        item = _plain(node.get("items") or node["prefixItems"][0], definitions)
        return {"type": "array", "items": item} if item and item["type"] != "array" else None
    return {"type": "string"} | {key: node[key] for key in ("type", "contentEncoding") if key in node}


def schema_of(topic: str, kind: type[Struct]) -> tuple[str, bytes]:
    (root,), definitions = msgspec.json.schema_components([kind])
    return _NAMES.get(topic, f"signtrack.{kind.__name__}"), msgspec.json.encode(_plain(root, definitions))
