"""The validator's SVM, whose kernel is a Gaussian of the chi² distance."""

from __future__ import annotations

import numpy as np
from onnx import ModelProto
from skl2onnx.algebra import onnx_ops as ops
from skl2onnx.algebra.onnx_operator import OnnxOperator
from sklearn.metrics.pairwise import chi2_kernel

from scripts.training.reduced_svm import AT, ReducedSvm, to_model

_TINY = np.float32([1e-12])


class Chi2Svm(ReducedSvm):
    def distance_graph(self, rows: object) -> OnnxOperator:
        """skl2onnx has no chi² kernel, and would silently export a precomputed one as a sigmoid.

        (x - s)² / (x + s) is x + s - 4 / (1/x + 1/s), which takes half the passes over every pair.
        """
        inverses = ops.OnnxUnsqueeze(ops.OnnxReciprocal(ops.OnnxAdd(rows, _TINY, **AT), **AT), np.array([1]), **AT)
        harmonic = ops.OnnxReciprocal(ops.OnnxAdd(inverses, 1 / (self.support_ + _TINY), **AT), **AT)
        shared = ops.OnnxMul(ops.OnnxReduceSum(harmonic, np.array([2]), keepdims=0, **AT), np.float32([4]), **AT)
        totals = ops.OnnxAdd(ops.OnnxReduceSum(rows, np.array([1]), **AT), self.support_.sum(1), **AT)
        return ops.OnnxSub(totals, shared, **AT)

    def _centres(self, descriptors: np.ndarray) -> np.ndarray:
        """Distances between square roots are close to chi² distances."""
        return super()._centres(np.sqrt(descriptors)) ** 2

    def _kernel(self, descriptors: np.ndarray) -> np.ndarray:
        return chi2_kernel(np.array(descriptors, np.float32), self.support_, gamma=self.gamma)


def export(svm: Chi2Svm) -> ModelProto:
    return to_model(svm, "validator", "thog")
