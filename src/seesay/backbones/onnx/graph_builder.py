"""Assembling an ONNX graph whose linear layers run in fp32 or in rotated int8."""

from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

Layer = tuple[np.ndarray, np.ndarray | None]  # weight (outputs x inputs) and bias

_BLOCK = 64
_SIGNS = np.random.RandomState(0).choice([-1, 1], (_BLOCK, 1))  # RandomState's stream is frozen.
_ROTATION = (_SIGNS * hadamard(_BLOCK) / np.sqrt(_BLOCK)).astype(np.float32)
_ONE, _MIDDLE = np.float32(1), np.uint8(128)
_CONTRIBUTED = {"GroupQueryAttention", "MatMulIntegerToFloat", "MultiHeadAttention", "QuickGelu"}


class GraphBuilder:
    """`weight_bits` is 8, or 7 where full-range products would saturate, or None for fp32."""

    def __init__(self, weight_bits: int | None) -> None:
        self.weight_bits = weight_bits
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        empty = helper.make_graph([], "tower", [], [])
        self._model = helper.make_model(empty, opset_imports=opsets, ir_version=10)
        self._graph = self._model.graph
        self._levels: dict[str, tuple[str, str]] = {}

    def input(self, name: str, element_type: int, shape: list[int | str]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, element_type, shape))
        return name

    def finish(self, *outputs: str) -> ModelProto:
        for output in outputs:
            self._graph.output.append(
                helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
            )
        return self._model

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. A string names an earlier value; any other input becomes a constant."""
        return self.op_with_outputs(1, kind, *inputs, **attributes)[0]

    def op_with_outputs(self, count: int, kind: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [f"{kind}_{len(self._graph.node)}_{number}" for number in range(count)]
        domain = "com.microsoft" if kind in _CONTRIBUTED else ""
        self._graph.node.append(helper.make_node(kind, names, outputs, domain=domain, **attributes))
        return outputs

    def constant(self, value: Any) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        array = np.asarray(value, np.int64 if isinstance(value, int | list) else None)
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def linear(self, rows: str, *layers: Layer) -> list[str]:
        """Apply each layer to the same 2-D input.

        Plain int8 fails on SigLIP2, because a few activations are hundreds of times the rest. An
        orthogonal rotation of the inputs and weights leaves their product as it was but spreads
        those outliers evenly. Each row has its own scale, so none depends on its neighbours.
        """
        products = [(self._product(rows, weight), bias) for weight, bias in layers]
        return [own if bias is None else self.op("Add", own, bias) for own, bias in products]

    def _product(self, rows: str, weight: np.ndarray) -> str:
        if self.weight_bits is None:
            return self.op("Gemm", rows, weight, transB=1)
        if rows not in self._levels:
            self._levels[rows] = self._to_levels(rows, width=weight.shape[1])
        levels, step = self._levels[rows]
        weight_levels, weight_steps = _quantise(weight, self.weight_bits)
        product = self.op(
            "MatMulIntegerToFloat", levels, weight_levels, _ONE, weight_steps, _MIDDLE
        )
        return self.op("Mul", product, step)

    def _to_levels(self, rows: str, width: int) -> tuple[str, str]:
        """The rotated rows as bytes, and the step of each row."""
        blocks = self.op("MatMul", self.op("Reshape", rows, [-1, _BLOCK]), _ROTATION)
        rotated = self.op("Reshape", blocks, [-1, width])
        peak = self.op("ReduceMax", self.op("Abs", rotated), [1])  # rows x 1
        step = self.op("Mul", self.op("Max", peak, np.float32(1e-12)), np.float32(1 / 127))
        return self.op("QuantizeLinear", self.op("Div", rotated, step), _ONE, _MIDDLE), step


def _quantise(weight: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """The rotated weight as inputs x outputs integers, and the step of each output."""
    rotated = (weight.reshape(-1, _BLOCK) @ _ROTATION).reshape(weight.shape)
    steps = np.abs(rotated).max(axis=1).clip(1e-12) / (2 ** (bits - 1) - 1)
    return np.rint(rotated / steps[:, None]).astype(np.int8).T, steps


def saturation_graph() -> ModelProto:
    """16 x 64 bytes times the largest int8 weights: a product that only some CPUs get right."""
    graph = GraphBuilder(None)
    levels = graph.input("levels", TensorProto.UINT8, [16, 64])
    weights = np.full((64, 16), 127, np.int8)
    product = graph.op("MatMulIntegerToFloat", levels, weights, np.float32(1), np.float32(1))
    return graph.finish(product)
