"""The optimisation loop of every net: seeded, checkpointed, resumable, on a CPU."""

from __future__ import annotations

import copy
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from edge_app.assets import int8_twin
from scripts.training.job import Job
from scripts.training.pool import Pool
from scripts.training.quantise import quantise
from scripts.training.warm_start import blend, load_exported

WARM_UP_STEPS = 100
CHECKPOINT_STEPS = 500
FINE_TUNING_RATE = 0.4
_HAS_BF16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
_FAST_FLOAT = torch.bfloat16 if _HAS_BF16 else torch.float32
"""Where it is only emulated, bf16 is many times slower than float32."""


def stack(samples: Sequence[Sequence[np.ndarray]]) -> list[Tensor]:
    return [torch.from_numpy(np.stack(column)) for column in zip(*samples, strict=True)]


class OrthogonalMomentum(torch.optim.Optimizer):
    """Muon (Jordan and others, 2024) for convolutions: small nets need far fewer steps than with Adam."""

    def __init__(self, weights: list[nn.Parameter], lr: float, decay: float) -> None:
        super().__init__(weights, {"lr": lr, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.07)
                update = weight.grad.lerp(momentum, 0.93).flatten(1).to(_FAST_FLOAT)
                tall = update.shape[0] > update.shape[1]
                x = (update.T if tall else update) / (update.norm() + 1e-7)
                for _ in range(5):  # Newton-Schulz: pushes every singular value towards 1
                    gram = x @ x.T
                    x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
                weight.mul_(1 - group["lr"] * group["decay"])
                weight.add_((x.T if tall else x).reshape(weight.shape), alpha=-group["lr"])


def fit(
    make_net: Callable[[], nn.Module], batch_loss: Callable[[nn.Module, Random], dict[str, Tensor]], job: Job
) -> nn.Module:
    """Train a net, or go on from its checkpoint, and return the running average of its weights."""
    torch.set_num_threads(job.threads)
    torch.manual_seed(job.seed)
    net, checkpoint = make_net().to(memory_format=torch.channels_last), job.workshop / "checkpoint.pt"
    if job.start_from and not checkpoint.exists():
        load_exported(net, job.start_from, lambda: batch_loss(net, Random(job.seed)))
    hidden = {n: p for n, p in net.named_parameters() if p.ndim > 1 and not n.startswith(("stem", "head"))}
    rest = [p for n, p in net.named_parameters() if n not in hidden]
    optimisers = [
        OrthogonalMomentum(list(hidden.values()), 0.012, 0.03),
        torch.optim.AdamW(rest, 2.5e-3, weight_decay=0),
    ]
    peaks = [optimiser.defaults["lr"] * (FINE_TUNING_RATE if job.start_from else 1) for optimiser in optimisers]
    average, first = copy.deepcopy(net).eval(), 0
    parts = [net, average, *optimisers]
    if checkpoint.exists():
        first, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    rng, totals, started = Random(f"{job.seed}/{first}"), {}, time.process_time()
    for step in range(first + 1, job.steps + 1):
        rate = min(step / WARM_UP_STEPS, 1.0, 0.02 + (1 - step / job.steps) / 0.7)
        losses = batch_loss(net, rng)
        net.zero_grad()
        sum(losses.values()).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 5.0)
        for optimiser, peak in zip(optimisers, peaks, strict=True):
            optimiser.param_groups[0]["lr"] = peak * rate
            optimiser.step()
        if step % 4 == 0:
            for mean, value in zip(average.state_dict().values(), net.state_dict().values(), strict=True):
                if mean.is_floating_point():
                    mean.lerp_(value, max(0.02, 4 / step))
        for name, loss in losses.items():
            totals.setdefault(name, []).append(loss.item())
        if step % CHECKPOINT_STEPS == 0 or step == job.steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save((step, [part.state_dict() for part in parts]), partial)
            partial.replace(checkpoint)
            report = " ".join(f"{name} {np.mean(each):.3f}" for name, each in totals.items())
            print(f"step {step} cpu {time.process_time() - started:.0f}s {report}", flush=True)
            totals = {}
    return average


def forward(net: nn.Module, *inputs: Tensor) -> list[Tensor]:
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BF16):
        return [output.float() for output in net(*inputs)]


def plane_feeds(pool: Pool[Sequence[np.ndarray]], count: int) -> list[dict[str, np.ndarray]]:
    """Typical inputs, from samples that start with luma and chroma."""
    rng = Random(0)
    samples = (pool.draw(rng) for _ in range(count))
    return [{"luma": luma[None].copy(), "chroma": chroma[None].copy()} for luma, chroma, *_ in samples]


def export(
    net: nn.Module,
    feeds: list[dict[str, np.ndarray]],
    outputs: list[str],
    free_axes: dict[int, str],
    path: Path,
    blend_with: Path | None = None,
) -> None:
    """Writes the net and its INT8 twin. `feeds` are typical inputs."""
    axes = {name: {axis: f"{name}_{label}" for axis, label in free_axes.items()} for name in feeds[0]}
    torch.onnx.export(
        net.to(memory_format=torch.contiguous_format), tuple(map(torch.from_numpy, feeds[0].values())), path,
        input_names=list(axes), output_names=outputs, dynamic_axes=axes, opset_version=17, dynamo=False,
    )  # fmt: skip
    if blend_with:
        blend(path, blend_with)
    quantise(path, int8_twin(path), feeds)
