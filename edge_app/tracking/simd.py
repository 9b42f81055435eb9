"""Adds whole histograms at once. numba leaves a loop as short as `BINS` scalar, at three times the cost."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from edge_app.vision.thog import BINS


def _combine(
    _typing: Any, target: Any, at: Any, source: Any, plus_a: Any, plus_b: Any, minus_a: Any, minus_b: Any
) -> Any:
    """Sets one histogram of `target` to two of `source` less two others.

    Both arrays are contiguous float32. Each index counts histograms, and is not checked.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        def histogram(array: int, index: int) -> ir.Value:
            data = context.make_array(signature.args[array])(context, builder, values[array]).data
            start = builder.gep(data, [builder.mul(values[index], values[index].type(BINS))])
            return builder.bitcast(start, ir.VectorType(ir.FloatType(), BINS).as_pointer())

        a, b, c, d = (builder.load(histogram(2, index), align=4) for index in range(3, 7))
        builder.store(builder.fadd(builder.fsub(a, c), builder.fsub(b, d)), histogram(0, 1), align=4)

    return types.void(target, types.intp, source, *[types.intp] * 4), emit


combine: Any = intrinsic(_combine)
