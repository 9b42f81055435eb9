"""Rewrites a quantised net so that its bytes stay in the layout of ONNX Runtime's integer kernels.

They want channels last. The transposes that are added here cancel against those that the runtime adds.
"""

from __future__ import annotations

import itertools

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from edge_app.cells import CELL_BYTES, CELL_PX, MID_CHROMA, MID_LUMA, ROW_BYTES, WINDOW_ROWS
from edge_app.inference import CELLS_INPUT

_CHANNELS_LAST, _CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]
_LARGEST_WEIGHT = 63


class Editor:
    """New nodes stand where the one that they replace stood, which keeps the graph in order."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph, self.nodes = graph, list(graph.node)
        self.values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self._added: list[onnx.NodeProto] = []
        self._numbers = itertools.count()

    def maker(self, name: str) -> onnx.NodeProto:
        return next(node for node in self.nodes if name in node.output)

    def user(self, name: str) -> onnx.NodeProto:
        return next(node for node in self.nodes if name in node.input)

    def add(self, op_type: str, *inputs: str | np.ndarray | np.generic, **attributes: object) -> str:
        name = f"streamlined_{next(self._numbers)}"
        names = [each if isinstance(each, str) else f"{name}_{place}" for place, each in enumerate(inputs)]
        constants = [(each, named) for each, named in zip(inputs, names, strict=True) if not isinstance(each, str)]
        self.graph.initializer.extend(numpy_helper.from_array(np.asarray(each), named) for each, named in constants)
        self._added.append(helper.make_node(op_type, names, [name], name, **attributes))
        return name

    def replace(self, node: onnx.NodeProto) -> None:
        """With all that was added since the last call."""
        self._added[-1].output[0] = node.output[0]
        place = self.nodes.index(node)
        self.nodes[place : place + 1], self._added = self._added, []

    def finish(self) -> None:
        """Drops what no output needs any more."""
        needed, kept = {output.name for output in self.graph.output}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                kept.append(node)
                needed.update(node.input)
        for field, entries in (("initializer", self.graph.initializer), ("input", self.graph.input)):
            wanted = [entry for entry in entries if entry.name in needed]
            self.graph.ClearField(field)
            getattr(self.graph, field).extend(wanted)
        self.graph.ClearField("node")
        self.graph.ClearField("value_info")
        self.graph.node.extend(reversed(kept))


def _double_by_copying(editor: Editor, resize: onnx.NodeProto, channels: int) -> None:
    """The runtime's Resize moves one byte at a time."""
    pixels = editor.add("Transpose", editor.maker(resize.input[0]).input[0], perm=_CHANNELS_LAST)
    wider = editor.add("Reshape", editor.add("Concat", pixels, pixels, axis=3), np.array([0, 0, -1, channels]))
    last_two = editor.add("Slice", editor.add("Shape", wider), np.array([2]), np.array([4]))
    taller_shape = editor.add("Concat", np.array([0, -1]), last_two, axis=0)
    taller = editor.add("Reshape", editor.add("Concat", wider, wider, axis=2), taller_shape)
    editor.add("Transpose", taller, perm=_CHANNELS_FIRST)
    editor.replace(editor.user(resize.output[0]))


def _rounded_keeping_sums(weights: np.ndarray) -> np.ndarray:
    """Each error is carried to the next weight, so that an edge filter stays blind to brightness."""
    return np.diff(np.round(weights.reshape(len(weights), -1).cumsum(1)), prepend=0).reshape(weights.shape)


def _stem_on_cells(editor: Editor, luma: onnx.NodeProto, chroma: onnx.NodeProto) -> None:
    (luma_weights, luma_bias), (chroma_weights, chroma_bias) = (
        [editor.values[name] for name in node.input[1:]] for node in (luma, chroma)
    )
    largest = np.maximum(*(np.abs(weights).max((1, 2, 3)) for weights in (luma_weights, chroma_weights)))
    scales = (np.maximum(largest, 1e-9) / (_LARGEST_WEIGHT - 1)).astype(np.float32)
    weights = np.zeros((len(scales), WINDOW_ROWS + 1, ROW_BYTES), np.int8)
    weights[:, :WINDOW_ROWS, :WINDOW_ROWS] = _rounded_keeping_sums(luma_weights[:, 0] / scales[:, None, None])
    weights[:, WINDOW_ROWS] = _rounded_keeping_sums(chroma_weights.reshape(len(scales), -1) / scales[:, None])
    bias = (luma_bias + chroma_bias) / scales - (MID_CHROMA - MID_LUMA) * weights[:, WINDOW_ROWS].sum(1, np.int32)
    quantise = editor.user(editor.user(editor.user(luma.output[0]).output[0]).output[0])  # after Add and Relu
    shape = ["batch", "rows", "columns", CELL_BYTES]
    editor.graph.input.append(helper.make_tensor_value_info(CELLS_INPUT, TensorProto.UINT8, shape))
    editor.add(
        "QLinearConv", editor.add("Transpose", CELLS_INPUT, perm=_CHANNELS_FIRST), np.float32(1), np.uint8(MID_LUMA),
        weights.reshape(-1, CELL_BYTES, 1, 1), scales, np.zeros(len(scales), np.int8), *quantise.input[1:],
        np.round(bias).astype(np.int32),
    )  # fmt: skip
    editor.replace(quantise)


def streamline(model: onnx.ModelProto) -> None:
    inferred = onnx.shape_inference.infer_shapes(model).graph.value_info
    channels = {value.name: value.type.tensor_type.shape.dim[1:2] for value in inferred}
    editor = Editor(model.graph)
    for resize in [node for node in editor.nodes if node.op_type == "Resize"]:
        _double_by_copying(editor, resize, channels[resize.input[0]][0].dim_value)
    stems = {node.name: node for node in editor.nodes if node.name.startswith("/stem") and node.op_type == "Conv"}
    luma = stems.get("/stem/luma/Conv")
    reads_plain_bytes = luma is not None and editor.maker(luma.input[0]).op_type == "Sub"
    if reads_plain_bytes and editor.values[luma.input[1]].shape[2] == CELL_PX + 2:
        _stem_on_cells(editor, luma, stems["/stem/chroma/Conv"])
    editor.finish()
