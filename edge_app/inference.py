"""Loads and runs an ONNX model."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from edge_app.assets import int8_twin
from edge_app.cells import as_cells
from edge_app.errors import SignTrackError

CPU = "CPUExecutionProvider"
CELLS_INPUT = "cells"
Provider = tuple[str, dict[str, str]]
_FATAL_ONLY = 4
_LEAST_LOGIT = np.float32(-40)
"""Far smaller odds would be denormal numbers, which are slow."""

# For a program that imported ONNX Runtime before this package could switch its telemetry off.
onnxruntime.disable_telemetry_events()


def card_of(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(".onnx").removesuffix(".int8") + ".md")


def checksum_line(path: Path) -> re.Pattern[str]:
    label = "INT8 SHA-256" if path.name.endswith(".int8.onnx") else "SHA-256"
    return re.compile(f"(?<=^{label}: `)[0-9a-f]{{64}}", re.MULTILINE)


def read_model(path: Path) -> bytes:
    """The file's bytes, checked against the checksum on its card if it has one."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise SignTrackError(f"model {path}: {error.strerror}") from error
    card = card_of(path)
    stated = checksum_line(path).search(card.read_text("utf-8")) if card.exists() else None
    if stated and stated[0] != hashlib.sha256(content).hexdigest():
        raise SignTrackError(f"model {path} is corrupt: its checksum is not the one in {card.name}")
    return content


class Model:
    def __init__(self, path: Path, threads: int = 1, providers: Sequence[Provider] = ()) -> None:
        read_model(path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _FATAL_ONLY
        options.enable_mem_pattern = False  # it would keep a plan for every input shape ever seen
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(path, options, [*providers, CPU], enable_fallback=0)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise SignTrackError(f"model {path} does not load: {error}") from error
        self.input_names = [node.name for node in self._session.get_inputs()]

    @property
    def provider(self) -> str:
        return str(self._session.get_providers()[0])

    @property
    def description(self) -> str:
        return str(self._session.get_modelmeta().description)

    @property
    def metadata(self) -> dict[str, str]:
        return dict(self._session.get_modelmeta().custom_metadata_map)

    @property
    def input_shape(self) -> list[int | str | None]:
        return list(self._session.get_inputs()[0].shape)

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        if self.input_names == [CELLS_INPUT]:
            inputs = (as_cells(*inputs),)
        return list(self._session.run(None, dict(zip(self.input_names, inputs, strict=True))))


def load_on_cpu(path: Path, threads: int = 1, int8: bool = True) -> Model:
    """The INT8 twin if it was made from this very model, which a user may have replaced."""
    if int8 and int8_twin(path).exists():
        twin = Model(int8_twin(path), threads)
        if twin.description == hashlib.sha256(read_model(path)).hexdigest():
            return twin
    return Model(path, threads)


def softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    odds = np.exp(np.maximum(logits - logits.max(-1, keepdims=True), _LEAST_LOGIT))
    return np.asarray(odds / odds.sum(-1, keepdims=True))
