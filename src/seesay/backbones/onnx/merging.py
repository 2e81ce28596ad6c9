"""Merging a photo's most alike tokens inside an ONNX graph, after Bolya et al. 2023."""

import numpy as np
from onnx import TensorProto

from seesay.backbones.onnx.graph_builder import GraphBuilder

_NEVER = np.float32(1e4)  # above any cost of a merge


class MergedTokens:
    """Keeps track of how many patches each token stands for, and which."""

    def __init__(self, graph: GraphBuilder, patches: int) -> None:
        self._graph, self._op = graph, graph.op
        self._count = patches
        self._sizes: str | np.ndarray = np.ones((patches, 1), np.float32)
        self.of_patches: str | np.ndarray = np.arange(patches)  # each patch's token

    def attention_bias(self, queries: int | None = None) -> str:
        """A merged token draws as much attention as its patches would have. "" before any merge."""
        if not isinstance(self._sizes, str):
            return ""
        logs = self._op("Transpose", self._op("Log", self._sizes))
        return self._op("Expand", logs, [1, 1, queries or self._count, self._count])

    def merge(self, rows: str, keys: str, left: int) -> str:
        """The rows, as only `left`. Ward's criterion on the unit `keys` chooses which to join."""
        op, sizes, count = self._op, self._sizes, self._count
        self._count = left
        distances = op("Sub", np.float32(1), op("Gemm", keys, keys, transB=1))
        lightness = op("Reciprocal", sizes)
        costs = op("Div", distances, op("Add", lightness, op("Transpose", lightness)))
        # Each token looks only at earlier ones, so that of two twins one stays.
        to_earlier = op("Add", costs, _NEVER * np.triu(np.ones((count, count), np.float32)))
        cheapest = op("ReduceMin", to_earlier, [1], keepdims=0)
        _, kept = self._graph.op_with_outputs(2, "TopK", cheapest, [left])
        to_kept = op("Sub", costs, _NEVER * np.eye(count, dtype=np.float32))
        homes = op("ArgMin", op("Gather", to_kept, kept, axis=1), axis=1, keepdims=0)
        members = op("Equal", np.arange(self._count)[:, None], homes)  # kept x count
        members = op("Cast", members, to=TensorProto.FLOAT)
        self._sizes = op("MatMul", members, sizes)
        self.of_patches = op("Gather", homes, self.of_patches)
        shares = op("Div", op("Mul", members, op("Transpose", sizes)), self._sizes)
        return op("MatMul", shares, rows)
