"""Each model's time for its usual input, on one core and on the GPU. Needs `onnxruntime-gpu`."""

from __future__ import annotations

import argparse
import statistics
import timeit

import numpy as np

from edge_app.assets import CHAIN_MODELS
from edge_app.config import Config, InferenceConfig
from edge_app.hardware import gpu
from edge_app.inference import Model, load_on_cpu
from scripts.measure.tables import print_header, print_row

RUNS = 200


def median_ms(model: Model, shapes: gpu.Shapes) -> float:
    inputs = [np.ones(shape, np.float32 if len(shape) == 2 else np.uint8) for shape in shapes]
    return 1000 * statistics.median(timeit.repeat(lambda: model(*inputs), number=1, repeat=RUNS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provider", choices=gpu.PROVIDER_NAMES)
    config = Config(inference=InferenceConfig([parser.parse_args().provider], required=True))
    print_header("Median ms, with the copies", ["model", "one core, INT8 where there is a twin", "GPU"])
    for name in CHAIN_MODELS:
        path, usual = config.models.path(name), gpu.shape_range(name, config)[1]
        on_cpu = load_on_cpu(path)
        on_gpu, _ = gpu.accelerate(on_cpu, path, config)
        print_row(f"`{name}`", f"{median_ms(on_cpu, usual):.2f}", f"{median_ms(on_gpu, usual):.2f}")


if __name__ == "__main__":
    main()
