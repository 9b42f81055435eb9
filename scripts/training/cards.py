"""Keeps a model's card in step with its files."""

import hashlib
from pathlib import Path

from edge_app.inference import card_of, checksum_line


def restamp(model: Path) -> None:
    """The service refuses a model whose checksum is not the one on its card."""
    card = card_of(model)
    if card.exists():
        checksum = hashlib.sha256(model.read_bytes()).hexdigest()
        card.write_text(checksum_line(model).sub(checksum, card.read_text("utf-8")), "utf-8")
