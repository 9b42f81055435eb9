"""Runs a model on TensorRT or CUDA, or says why it cannot."""

from __future__ import annotations

import hashlib
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from edge_app.config import Config
from edge_app.errors import SignTrackError
from edge_app.hardware.machine import identify
from edge_app.inference import Model, Provider
from edge_app.reading import crops
from edge_app.vision import face_validator, post, sign_face, thog
from edge_app.vision.scanning import GRID_PX, MOST_ASPECT

PROVIDER_NAMES = {"tensorrt": "TensorrtExecutionProvider", "cuda": "CUDAExecutionProvider"}
Shapes = list[tuple[int, ...]]
"""One shape for each of a model's inputs."""
_WORKSPACE_BYTES = 256 << 20
_USUAL_WORD_PX = 112
_TOLERANCE = 0.1
"""On logits and on the SVM's margin."""


def shape_range(model: str, config: Config) -> tuple[Shapes, Shapes, Shapes]:
    """The smallest, usual and largest inputs. TensorRT would rebuild its engine, mid-drive, for any other."""

    def planes(batch: int, height: int, width: int) -> Shapes:
        return [(batch, 1, height, width), (batch, 2, height // 2, width // 2)]

    def side(aspect: float) -> int:
        return math.ceil(math.sqrt(config.budget.roi_pixels * aspect) / GRID_PX) * GRID_PX

    def faces(batch: int) -> Shapes:
        return planes(batch, sign_face.SIDE_PX, sign_face.SIDE_PX)

    def word(width: int) -> Shapes:
        return [(1, 1, crops.HEIGHT_PX, width)]

    around_a_face = planes(1, *post.INPUT_SIZE[::-1])
    one_face: Shapes = [(1, face_validator.SIZE)]
    most = 8 * config.budget.max_regions
    ranges: dict[str, tuple[Shapes, Shapes, Shapes]] = {
        "roi": (
            planes(1, GRID_PX, GRID_PX),
            planes(1, side(9 / 16), side(16 / 9)),
            planes(1, side(MOST_ASPECT), side(MOST_ASPECT)),
        ),
        "sign_face": (faces(1), faces(2), faces(most)),
        "post": (around_a_face, around_a_face, around_a_face),
        "validator": ([(1, thog.SIZE)], [(8, thog.SIZE)], [(most, thog.SIZE)]),
        "face_validator": (one_face, one_face, one_face),
        "reader": (word(crops.MIN_WIDTH_PX), word(_USUAL_WORD_PX), word(crops.MAX_WIDTH_PX)),
    }
    return ranges[model]


def engine_cache(path: Path, shapes: object, fp16: bool) -> Path:
    """An engine is good for one model, shape range, precision, runtime and board."""
    system = Path("/etc/nv_tegra_release")
    facts = shapes, fp16, onnxruntime.__version__, identify().module, system.read_bytes() if system.exists() else b""
    key = hashlib.sha256(path.read_bytes() + repr(facts).encode()).hexdigest()[:16]
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "signtrack-engines" / f"{path.stem}-{key}"


def provider_options(name: str, path: Path, inputs: list[str], config: Config, fp16: bool) -> Provider:
    if name == "cuda":  # the default search would benchmark every convolution again for each new shape
        return PROVIDER_NAMES[name], {"cudnn_conv_algo_search": "HEURISTIC"}
    shapes = shape_range(path.stem, config)
    cache = str(engine_cache(path, shapes, fp16))
    options = {
        "trt_fp16_enable": str(fp16),
        "trt_engine_cache_enable": "True",
        "trt_engine_cache_path": cache,
        "trt_timing_cache_enable": "True",
        "trt_timing_cache_path": cache,
        "trt_max_workspace_size": str(_WORKSPACE_BYTES),
    }
    for bound, each in zip(("min", "opt", "max"), shapes, strict=True):
        named = (f"{input_name}:{'x'.join(map(str, shape))}" for input_name, shape in zip(inputs, each, strict=True))
        options[f"trt_profile_{bound}_shapes"] = ",".join(named)
    return PROVIDER_NAMES[name], options


def agree(reference: Model, candidate: Model, model: str, config: Config) -> bool:
    """Also warms the candidate at both ends of its shape range."""
    rng = np.random.default_rng(0)

    def probe(shape: tuple[int, ...]) -> NDArray[Any]:
        if len(shape) == 2:
            return rng.dirichlet(np.ones(shape[1]), shape[0]).astype(np.float32)
        return rng.integers(64, 192, (*shape[:2], shape[2] // 4, shape[3] // 4), np.uint8).repeat(4, 2).repeat(4, 3)

    for shapes in shape_range(model, config):
        inputs = list(map(probe, shapes))
        pairs = zip(candidate(*inputs), reference(*inputs), strict=True)
        if not all(np.allclose(ours, truth, rtol=0.02, atol=_TOLERANCE) for ours, truth in pairs):
            return False
    return True


def _load(name: str, path: Path, config: Config) -> Model:
    if PROVIDER_NAMES[name] not in onnxruntime.get_available_providers():
        raise SignTrackError("is not in this onnxruntime")
    on_cpu = Model(path)  # not the INT8 twin, which is only near it
    # CUDA has no switch for FP16: it runs the graph as it is.
    for fp16 in (True, False) if name == "tensorrt" and config.inference.precision == "fp16" else (False,):
        providers = [provider_options(n, path, on_cpu.input_names, config, fp16) for n in dict.fromkeys((name, "cuda"))]
        if cache := providers[0][1].get("trt_engine_cache_path"):
            Path(cache).mkdir(parents=True, exist_ok=True)
        model = Model(path, config.models.threads, providers)
        if model.provider != PROVIDER_NAMES[name]:
            raise SignTrackError("did not load; its libraries may be missing")
        if agree(on_cpu, model, path.stem, config):
            return model
    raise SignTrackError("gives other results than the CPU")


def accelerate(on_cpu: Model, path: Path, config: Config) -> tuple[Model, str | None]:
    """The model on the first provider that works, and what fell short if that is not the first one asked for."""
    model, failures = on_cpu, []
    for name in config.inference.providers:
        try:
            model = _load(name, path, config)
            break
        except Exception as error:  # noqa: BLE001  (providers raise anything)
            failures.append(f"{name} {error}")
    if model is on_cpu and config.inference.required:
        raise SignTrackError(f"inference.required is set, but {'; '.join(failures)}")
    return model, f"on {model.provider}, as {'; '.join(failures)}" if failures else None
