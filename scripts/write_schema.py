"""Rewrite the JSON Schema of the messages from the code."""

import json
from pathlib import Path

from edge_app.messages import json_schema

if __name__ == "__main__":
    (Path(__file__).parent.parent / "docs/messages.schema.json").write_text(json.dumps(json_schema(), indent=1) + "\n")
