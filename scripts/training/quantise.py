"""Makes a net's INT8 twin, which CPUs run faster. GPUs and further training use the original."""

from __future__ import annotations

import contextlib
import hashlib
import io
import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, CalibrationMethod, QuantType, quantize_static

from scripts.training.streamline import streamline


class _Feeds(CalibrationDataReader):
    def __init__(self, feeds: Iterable[dict[str, np.ndarray]]) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantise(source: Path, target: Path, feeds: Iterable[dict[str, np.ndarray]]) -> None:
    """`feeds` are typical inputs of one shape. Weights keep 7 bits: an eighth overflows on x86 CPUs without VNNI."""
    model = onnx.load(source)
    model.doc_string = hashlib.sha256(source.read_bytes()).hexdigest()
    # A stem has too few channels for the fast kernels, and a head's output must not be rounded.
    names = [node.name for node in model.graph.node if node.op_type != "Constant"]
    stem_end = max(place for place, name in enumerate(names) if name.startswith("/stem"))
    in_float = [name for place, name in enumerate(names) if place <= stem_end or name.startswith("/head")]
    logging.disable(logging.WARNING)
    with contextlib.redirect_stdout(io.StringIO()):
        quantize_static(
            model, target, _Feeds(feeds), op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=in_float, activation_type=QuantType.QUInt8, per_channel=True, reduce_range=True,
            calibrate_method=CalibrationMethod.Percentile, extra_options={"CalibPercentile": 99.995},
        )  # fmt: skip
    twin = onnx.load(target)
    streamline(twin)
    onnx.save(twin, target)
