"""Rewrite what is derived from the code and the models: the JSON Schema, and the checksums on the cards."""

import hashlib
import json
from pathlib import Path

from edge_app.assets import MODELS
from edge_app.inference import CHECKSUM_LINE
from edge_app.messages import json_schema

SCHEMA = Path(__file__).parent.parent / "docs/messages.schema.json"

if __name__ == "__main__":
    SCHEMA.write_text(json.dumps(json_schema(), indent=1) + "\n")
    for card in MODELS.glob("*.md"):
        checksum = hashlib.sha256(card.with_suffix(".onnx").read_bytes()).hexdigest()
        card.write_text(CHECKSUM_LINE.sub(checksum, card.read_text("utf-8")), "utf-8")
