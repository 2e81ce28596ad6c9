"""SigLIP2's two towers as ONNX graphs, filled from the checkpoint.

Values between blocks are 2-D, one row a token. `networks.towers` computes the same in PyTorch.
"""

from pathlib import Path

import numpy as np
from onnx import ModelProto, TensorProto
from safetensors import safe_open

from seesay.encoders.graph_builder import GraphBuilder, Layer
from seesay.encoders.siglip import GRID, POSITIONS, SIDE, WIDTH

_BLOCKS = 12
_HEADS = 12


class _Tower(GraphBuilder):
    def __init__(self, checkpoint: Path, prefix: str, weight_bits: int | None) -> None:
        super().__init__(weight_bits)
        self._tensors = safe_open(checkpoint, "numpy")
        self._prefix = prefix

    def tensor(self, name: str) -> np.ndarray:
        return self._tensors.get_tensor(f"{self._prefix}.{name}")

    def layer(self, name: str) -> Layer:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def norm(self, rows: str, name: str) -> str:
        return self.op("LayerNormalization", rows, *self.layer(name), epsilon=1e-6)

    def sequences(self, rows: str, length: int) -> str:
        return self.op("Reshape", rows, [-1, length, WIDTH])

    def last_rows(self, rows: str, length: int) -> str:
        return self.op("Gather", self.sequences(rows, length), length - 1, axis=1)

    def attend(self, queries: str | np.ndarray, keys: str, values: str, length: int) -> str:
        keys, values = self.sequences(keys, length), self.sequences(values, length)
        mixed = self.op("MultiHeadAttention", queries, keys, values, num_heads=_HEADS)
        return self.op("Reshape", mixed, [-1, WIDTH])

    def add_mlp(self, rows: str, norm: str, mlp: str) -> str:
        [wide] = self.linear(self.norm(rows, norm), self.layer(f"{mlp}.fc1"))
        [update] = self.linear(self.op("Gelu", wide, approximate="tanh"), self.layer(f"{mlp}.fc2"))
        return self.op("Add", rows, update)

    def block(self, rows: str, index: int, length: int, *, last_only: bool = False) -> str:
        """One encoder block; with `last_only`, just for the final token of each sequence."""
        name = f"encoder.layers.{index}"
        query, key, value, out = (
            self.layer(f"{name}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")
        )
        normed = self.norm(rows, f"{name}.layer_norm1")
        if last_only:
            keys, values = self.linear(normed, key, value)
            [queries] = self.linear(self.last_rows(normed, length), query)
            rows = self.last_rows(rows, length)
        else:
            queries, keys, values = self.linear(normed, query, key, value)
        queries = self.sequences(queries, 1 if last_only else length)
        [update] = self.linear(self.attend(queries, keys, values, length), out)
        return self.add_mlp(self.op("Add", rows, update), f"{name}.layer_norm2", f"{name}.mlp")

    def unit(self, rows: str) -> str:
        return self.op("LpNormalization", rows, axis=1, p=2)


def photo_graph(checkpoint: Path, weight_bits: int | None) -> ModelProto:
    """One photo's pixels -> unit vectors: the whole photo's, then each patch's."""
    tower = _Tower(checkpoint, "vision_model", weight_bits)
    count, patch = GRID * GRID, SIDE // GRID
    pixels = tower.op("Cast", tower.input(TensorProto.UINT8, [SIDE, SIDE, 3]), to=TensorProto.FLOAT)
    pixels = tower.op("Sub", tower.op("Div", pixels, np.float32(127.5)), np.float32(1))
    tiles = tower.op("Reshape", pixels, [GRID, patch, GRID, patch * 3])
    tiles = tower.op("Reshape", tower.op("Transpose", tiles, perm=[0, 2, 1, 3]), [count, -1])
    kernel, bias = tower.layer("embeddings.patch_embedding")
    kernel = kernel.transpose(2, 3, 1, 0).reshape(-1, WIDTH)  # (y, x, channel) x WIDTH
    offsets = bias + tower.tensor("embeddings.position_embedding.weight")
    rows = tower.op("Gemm", tiles, kernel, offsets)
    for index in range(_BLOCKS):
        rows = tower.block(rows, index, count)

    weights = np.split(tower.tensor("head.attention.in_proj_weight"), 3)
    biases = np.split(tower.tensor("head.attention.in_proj_bias"), 3)
    query, key, value = zip(weights, biases, strict=True)
    keys, values = tower.linear(tower.norm(rows, "post_layernorm"), key, value)
    pooled = tower.attend(tower.tensor("head.probe") @ query[0].T + query[1], keys, values, count)
    # A patch's own value is what the pooling head would return if it looked at that patch alone.
    rows = tower.op("Concat", pooled, values, axis=0)
    [rows] = tower.linear(rows, tower.layer("head.attention.out_proj"))
    rows = tower.add_mlp(rows, "head.layernorm", "head.mlp")
    return tower.finish(tower.unit(rows), TensorProto.FLOAT)


def text_graph(checkpoint: Path, weight_bits: int | None) -> ModelProto:
    """Token embeddings -> one unit vector a text. The 790 MB token table stays outside."""
    tower = _Tower(checkpoint, "text_model", weight_bits)
    tokens = tower.input(TensorProto.FLOAT, ["texts", POSITIONS, WIDTH])
    placed = tower.op("Add", tokens, tower.tensor("embeddings.position_embedding.weight"))
    rows = tower.op("Reshape", placed, [-1, WIDTH])
    for index in range(_BLOCKS):
        rows = tower.block(rows, index, POSITIONS, last_only=index == _BLOCKS - 1)
    [rows] = tower.linear(tower.norm(rows, "final_layer_norm"), tower.layer("head"))
    return tower.finish(tower.unit(rows), TensorProto.FLOAT)


def saturation_graph() -> ModelProto:
    """16 x 64 bytes times the largest int8 weights: a product that only some CPUs get right."""
    graph = GraphBuilder(None)
    levels, weights = graph.input(TensorProto.UINT8, [16, 64]), np.full((64, 16), 127, np.int8)
    product = graph.op("MatMulIntegerToFloat", levels, weights, np.float32(1), np.float32(1))
    return graph.finish(product, TensorProto.FLOAT)
