"""A Gaussian chi² SVM with a fixed small support set, and its skl2onnx converter."""

from __future__ import annotations

import numpy as np
from onnx import ModelProto
from skl2onnx import to_onnx, update_registered_converter
from skl2onnx.algebra import onnx_ops as ops
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.svm import LinearSVC

OPSET = 17


class Chi2Svm(ClassifierMixin, BaseEstimator):
    """A reduced SVM (Lee and Mangasarian, 2001): the tracker calls it on every frame, so its cost is capped."""

    def __init__(self, gamma: float = 2.0, penalty: float = 1.0, support_size: int = 192, seed: int = 0) -> None:
        self.gamma, self.penalty, self.support_size, self.seed = gamma, penalty, support_size, seed

    def fit(self, descriptors: np.ndarray, is_text: np.ndarray) -> Chi2Svm:
        self.classes_ = np.unique(is_text)
        clusters = KMeans(self.support_size // 2, max_iter=20, random_state=self.seed)
        # Distances between square roots are close to chi² distances.
        centres = [clusters.fit(np.sqrt(descriptors[is_text == label])).cluster_centers_ for label in self.classes_]
        self.support_ = np.concatenate(centres).astype(np.float32) ** 2
        self.linear_ = LinearSVC(C=self.penalty, class_weight="balanced", dual=False, tol=1e-3)
        self.linear_.fit(self._kernel(descriptors), is_text)
        return self

    def decision_function(self, descriptors: np.ndarray) -> np.ndarray:
        return self.linear_.decision_function(self._kernel(descriptors))

    def predict(self, descriptors: np.ndarray) -> np.ndarray:
        return self.classes_[(self.decision_function(descriptors) > 0).astype(int)]

    def _kernel(self, descriptors: np.ndarray) -> np.ndarray:
        return chi2_kernel(np.array(descriptors, np.float32), self.support_, gamma=self.gamma)


def _declare_output(operator) -> None:  # noqa: ANN001
    operator.outputs[0].type = FloatTensorType([None, 1])


def _convert(scope, operator, container) -> None:  # noqa: ANN001
    """skl2onnx has no chi² kernel, and would silently export a precomputed one as a sigmoid."""
    svm: Chi2Svm = operator.raw_operator
    at = {"op_version": OPSET}
    rows = ops.OnnxUnsqueeze(operator.inputs[0], np.array([1]), **at)
    difference = ops.OnnxSub(rows, svm.support_, **at)
    terms = ops.OnnxDiv(
        ops.OnnxMul(difference, difference, **at), ops.OnnxAdd(rows, svm.support_ + np.float32(1e-12), **at), **at
    )
    distance = ops.OnnxReduceSum(terms, np.array([2]), keepdims=0, **at)
    kernel = ops.OnnxExp(ops.OnnxMul(distance, np.float32([-svm.gamma]), **at), **at)
    weighted = ops.OnnxMatMul(kernel, svm.linear_.coef_.T.astype(np.float32), **at)
    intercept = svm.linear_.intercept_.astype(np.float32)
    ops.OnnxAdd(weighted, intercept, output_names=operator.outputs[:1], **at).add_to(scope, container)


def _parse(scope, model, inputs, custom_parsers=None) -> list:  # noqa: ANN001
    operator = scope.declare_local_operator("SignTrackChi2Svm", model)
    operator.inputs = inputs
    operator.outputs.append(scope.declare_local_variable("textness", FloatTensorType()))
    return operator.outputs


def export(svm: Chi2Svm) -> ModelProto:
    update_registered_converter(Chi2Svm, "SignTrackChi2Svm", _declare_output, _convert, parser=_parse)
    inputs = [("thog", FloatTensorType([None, svm.support_.shape[1]]))]
    return to_onnx(svm, initial_types=inputs, target_opset=OPSET, name="validator")
