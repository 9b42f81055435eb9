"""Puts an exported model's weights back into its net, so that training can go on from them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

_NEW_SHARE = 0.65
_ROW_NORM = 1.5
"""Where weight decay settles a filter that is normalised afterwards. The learning rate is relative to it."""


@torch.no_grad()
def load_exported(net: nn.Module, path: Path, run_a_batch: Callable[[], object]) -> None:
    """Export folds each batch norm into its convolution. One batch gives the statistics that unfold it."""
    graph = onnx.load(path).graph
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    layers = iter(
        [[stored[name] for name in node.input[1:]] for node in graph.node if node.op_type in ("Conv", "Gemm")]
    )
    folded: list[Tensor] = []

    def fill(layer: nn.Conv2d | nn.Linear, _: object) -> None:
        weight, bias = next(layers)
        if layer.bias is None:
            gain = weight.flatten(1).norm(dim=1).clamp(min=1e-8) / _ROW_NORM
            layer.weight.copy_(weight / gain.reshape(-1, 1, 1, 1))
            folded[:] = gain, bias
        else:
            layer.weight.copy_(weight)
            layer.bias.copy_(bias)

    def unfold(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        (gain, bias), (variance, mean) = folded, torch.var_mean(inputs[0].float(), (0, 2, 3), correction=0)
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        norm.weight.copy_(gain * (variance + norm.eps).sqrt())
        norm.bias.copy_(gain * mean + bias)

    hooks = [
        module.register_forward_pre_hook(unfold if isinstance(module, nn.BatchNorm2d) else fill)
        for module in net.modules()
        if isinstance(module, nn.Conv2d | nn.Linear | nn.BatchNorm2d)
    ]
    for name, parameter in net.named_parameters(recurse=False):  # export may rename it, but keeps its size
        sized = next(tensor for tensor in stored.values() if tensor.numel() == parameter.numel())
        parameter.copy_(stored.get(name, sized).flatten())
    run_a_batch()
    for hook in hooks:
        hook.remove()


def blend(path: Path, start: Path) -> None:
    """Moves a further trained model part of the way back to the weights that it started from.

    It keeps most of what it has learnt, and gets back most of what it has forgotten (Wortsman and others, 2022).
    """
    model = onnx.load(path)
    for new, old in zip(model.graph.initializer, onnx.load(start).graph.initializer, strict=True):
        mixed = _NEW_SHARE * onnx.numpy_helper.to_array(new) + (1 - _NEW_SHARE) * onnx.numpy_helper.to_array(old)
        new.CopyFrom(onnx.numpy_helper.from_array(mixed.astype("float32"), new.name))
    onnx.save(model, path)
