"""The blocks of a SigLIP transformer, from which both backbones' towers are assembled.

Values between blocks are 2-D, one row a token.
"""

from collections.abc import Callable, Mapping

import numpy as np
from onnx import TensorProto

from seesay.backbones.checkpoints import Weights
from seesay.backbones.onnx.graph_builder import GraphBuilder, Layer
from seesay.backbones.onnx.merging import MergedTokens


class Tower(GraphBuilder):
    def __init__(
        self, weights: Weights, prefix: str, width: int, heads: int, weight_bits: int | None
    ) -> None:
        super().__init__(weight_bits)
        self._weights, self._prefix, self._width, self._heads = weights, prefix, width, heads
        self.shape: str | list[int] = [1, -1, width]  # of the rows, as sequences

    def tensor(self, name: str) -> np.ndarray:
        return self._weights[f"{self._prefix}.{name}"]

    def layer(self, name: str) -> Layer:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def norm(self, rows: str, name: str) -> str:
        return self.op("LayerNormalization", rows, *self.layer(name), epsilon=1e-6)

    def unit(self, rows: str) -> str:
        return self.op("LpNormalization", rows, axis=1, p=2)

    def sequences(self, rows: str | np.ndarray) -> str:
        return self.op("Reshape", rows, self.shape)

    def rows(self, sequences: str) -> str:
        return self.op("Reshape", sequences, [-1, self._width])

    def attend(self, queries: str | np.ndarray, keys: str, values: str, bias: str = "") -> str:
        parts = map(self.sequences, (queries, keys, values))
        return self.rows(self.op("MultiHeadAttention", *parts, "", "", bias, num_heads=self._heads))

    def add_attention(
        self,
        rows: str,
        block: int,
        *,
        only: str | list[int] | None = None,
        bias: str = "",
        project: Callable[..., list[str]] | None = None,
    ) -> tuple[str, str]:
        """The new rows, of `only` these places in each sequence, and all the keys."""
        name = f"encoder.layers.{block}"
        query, key, value, out = (
            self.layer(f"{name}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")
        )
        asking = normed = self.norm(rows, f"{name}.layer_norm1")
        if only is not None:
            rows, asking = (
                self.rows(self.op("Gather", self.sequences(whole), only, axis=1))
                for whole in (rows, normed)
            )
        keys, values = (project or self.linear)(normed, key, value)
        [queries] = self.linear(asking, query)
        [update] = self.linear(self.attend(queries, keys, values, bias), out)
        return self.op("Add", rows, update), keys

    def add_mlp(self, rows: str, name: str, norm: str = "layer_norm2") -> str:
        [wide] = self.linear(self.norm(rows, f"{name}.{norm}"), self.layer(f"{name}.mlp.fc1"))
        wide = self.op("Gelu", wide, approximate="tanh")
        return self.op("Add", rows, *self.linear(wide, self.layer(f"{name}.mlp.fc2")))

    def tiled(self, grid: str, tiles: int, rows_a_tile: int) -> str:
        """A square grid of values cut into `tiles` x `tiles`, one row a tile."""
        parts = self.op("Reshape", grid, [tiles, rows_a_tile, tiles, -1])
        return self.op("Reshape", self.op("Transpose", parts, perm=[0, 2, 1, 3]), [tiles**2, -1])

    def see(
        self, side: int, grid: int, blocks: int, merges: Mapping[int, int]
    ) -> tuple[str, MergedTokens]:
        """From the input "pixels" through every block. `merges` gives the tokens a block leaves."""
        pixels = self.input("pixels", TensorProto.UINT8, [side, side, 3])
        pixels = self.op("Cast", pixels, to=TensorProto.FLOAT)
        pixels = self.op("Sub", self.op("Div", pixels, np.float32(127.5)), np.float32(1))
        kernel, bias = self.layer("embeddings.patch_embedding")
        kernel = kernel.transpose(2, 3, 1, 0).reshape(-1, self._width)  # (y, x, channel) x width
        offsets = bias + self.tensor("embeddings.position_embedding.weight")
        rows = self.op("Gemm", self.tiled(pixels, grid, side // grid), kernel, offsets)
        tokens = MergedTokens(self, grid**2)
        for block in range(blocks):
            rows, keys = self.add_attention(rows, block, bias=tokens.attention_bias())
            if self.weight_bits and block in merges:
                rows = tokens.merge(rows, self.unit(keys), merges[block])
            rows = self.add_mlp(rows, f"encoder.layers.{block}")
        return self.norm(rows, "post_layernorm"), tokens
