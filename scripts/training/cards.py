"""Keeps a model's card in step with its file."""

import hashlib
from pathlib import Path

from edge_app.inference import CHECKSUM_LINE


def restamp(model: Path) -> None:
    """The service refuses a model whose checksum is not the one on its card."""
    card = model.with_suffix(".md")
    if card.exists():
        checksum = hashlib.sha256(model.read_bytes()).hexdigest()
        card.write_text(CHECKSUM_LINE.sub(checksum, card.read_text("utf-8")), "utf-8")
