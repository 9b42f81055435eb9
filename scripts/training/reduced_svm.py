"""A Gaussian SVM with a fixed small support set, and its skl2onnx converter."""

from __future__ import annotations

import numpy as np
from onnx import ModelProto
from skl2onnx import to_onnx, update_registered_converter
from skl2onnx.algebra import onnx_ops as ops
from skl2onnx.algebra.onnx_operator import OnnxOperator
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC

OPSET = 17
AT = {"op_version": OPSET}


class ReducedSvm(ClassifierMixin, BaseEstimator):
    """Lee and Mangasarian, 2001: its cost is capped, whatever it was trained on. The kernel here is the RBF."""

    def __init__(self, gamma: float = 2.0, penalty: float = 1.0, support_size: int = 192, seed: int = 0) -> None:
        self.gamma, self.penalty, self.support_size, self.seed = gamma, penalty, support_size, seed

    def fit(self, descriptors: np.ndarray, classes: np.ndarray) -> ReducedSvm:
        self.classes_ = np.unique(classes)
        self.support_ = np.concatenate([self._centres(descriptors[classes == label]) for label in self.classes_])
        self.linear_ = LinearSVC(C=self.penalty, class_weight="balanced", dual=False, tol=1e-3)
        self.linear_.fit(self._kernel(descriptors), classes)
        return self

    def decision_function(self, descriptors: np.ndarray) -> np.ndarray:
        return self.linear_.decision_function(self._kernel(descriptors))

    def predict(self, descriptors: np.ndarray) -> np.ndarray:
        margins = self.decision_function(descriptors)
        return self.classes_[margins.argmax(1) if margins.ndim == 2 else (margins > 0).astype(int)]

    def distance_graph(self, rows: object) -> OnnxOperator:
        """From each row to each support vector, as |x|² - 2 x·s + |s|²: one matrix product."""
        cross = ops.OnnxGemm(rows, -2 * self.support_.T, (self.support_**2).sum(1), **AT)
        return ops.OnnxAdd(cross, ops.OnnxReduceSumSquare(rows, axes=[1], **AT), **AT)

    def _centres(self, descriptors: np.ndarray) -> np.ndarray:
        clusters = KMeans(self.support_size // len(self.classes_), max_iter=20, random_state=self.seed)
        return clusters.fit(descriptors).cluster_centers_.astype(np.float32)

    def _kernel(self, descriptors: np.ndarray) -> np.ndarray:
        return rbf_kernel(np.array(descriptors, np.float32), self.support_, gamma=self.gamma)


def _declare_output(operator) -> None:  # noqa: ANN001
    operator.outputs[0].type = FloatTensorType([None, len(operator.raw_operator.linear_.coef_)])


def _convert(scope, operator, container) -> None:  # noqa: ANN001
    svm: ReducedSvm = operator.raw_operator
    kernel = ops.OnnxExp(ops.OnnxMul(svm.distance_graph(operator.inputs[0]), np.float32([-svm.gamma]), **AT), **AT)
    weighted = ops.OnnxMatMul(kernel, svm.linear_.coef_.T.astype(np.float32), **AT)
    intercept = svm.linear_.intercept_.astype(np.float32)
    ops.OnnxAdd(weighted, intercept, output_names=operator.outputs[:1], **AT).add_to(scope, container)


def _parse(scope, model, inputs, custom_parsers=None) -> list:  # noqa: ANN001
    operator = scope.declare_local_operator(f"SignTrack{type(model).__name__}", model)
    operator.inputs = inputs
    operator.outputs.append(scope.declare_local_variable("margins", FloatTensorType()))
    return operator.outputs


def to_model(svm: ReducedSvm, name: str, input_name: str) -> ModelProto:
    update_registered_converter(type(svm), f"SignTrack{type(svm).__name__}", _declare_output, _convert, parser=_parse)
    inputs = [(input_name, FloatTensorType([None, svm.support_.shape[1]]))]
    return to_onnx(svm, initial_types=inputs, target_opset=OPSET, name=name)
