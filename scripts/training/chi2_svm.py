"""The validator's SVM, whose kernel is a Gaussian of the chi² distance."""

from __future__ import annotations

import numpy as np
from onnx import ModelProto
from skl2onnx.algebra import onnx_ops as ops
from skl2onnx.algebra.onnx_operator import OnnxOperator
from sklearn.metrics.pairwise import chi2_kernel

from scripts.training.reduced_svm import AT, ReducedSvm, to_model


class Chi2Svm(ReducedSvm):
    def distance_graph(self, rows: object) -> OnnxOperator:
        """skl2onnx has no chi² kernel, and would silently export a precomputed one as a sigmoid."""
        rows = ops.OnnxUnsqueeze(rows, np.array([1]), **AT)
        difference = ops.OnnxSub(rows, self.support_, **AT)
        sums = ops.OnnxAdd(rows, self.support_ + np.float32(1e-12), **AT)
        terms = ops.OnnxDiv(ops.OnnxMul(difference, difference, **AT), sums, **AT)
        return ops.OnnxReduceSum(terms, np.array([2]), keepdims=0, **AT)

    def _centres(self, descriptors: np.ndarray) -> np.ndarray:
        """Distances between square roots are close to chi² distances."""
        return super()._centres(np.sqrt(descriptors)) ** 2

    def _kernel(self, descriptors: np.ndarray) -> np.ndarray:
        return chi2_kernel(np.array(descriptors, np.float32), self.support_, gamma=self.gamma)


def export(svm: Chi2Svm) -> ModelProto:
    return to_model(svm, "validator", "thog")
