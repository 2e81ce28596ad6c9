"""SigLIP2's two towers as ONNX graphs, filled from the checkpoint.

Values between blocks are 2-D, one row a token. `torch_towers` computes the same in PyTorch. With
int8 weights the graphs also do less: the photo's merges tokens, and the text's skips positions.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from onnx import ModelProto, TensorProto
from safetensors import safe_open

from seesay.backbones.onnx.graph_builder import GraphBuilder, Layer
from seesay.backbones.onnx.merging import MergedTokens
from seesay.backbones.shortcuts import load_shortcuts
from seesay.backbones.siglip import BLOCKS, GRID, POSITIONS, SIDE, WIDTH

_HEADS = 12
# How many tokens are merged away in which block. Merging earlier costs far more accuracy.
_MERGES = {6: 32, 7: 32, 8: 24, 9: 16}


class _Tower(GraphBuilder):
    def __init__(self, checkpoint: Path, prefix: str, weight_bits: int | None) -> None:
        super().__init__(weight_bits)
        self._tensors = safe_open(checkpoint, "numpy")
        self._prefix = prefix
        self.shape: str | list[int] = [1, -1, WIDTH]  # of the rows, as sequences

    def tensor(self, name: str) -> np.ndarray:
        return self._tensors.get_tensor(f"{self._prefix}.{name}")

    def layer(self, name: str) -> Layer:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def norm(self, rows: str, name: str) -> str:
        return self.op("LayerNormalization", rows, *self.layer(name), epsilon=1e-6)

    def sequences(self, rows: str | np.ndarray) -> str:
        return self.op("Reshape", rows, self.shape)

    def rows(self, sequences: str) -> str:
        return self.op("Reshape", sequences, [-1, WIDTH])

    def attend(self, queries: str | np.ndarray, keys: str, values: str, bias: str = "") -> str:
        parts = map(self.sequences, (queries, keys, values))
        return self.rows(self.op("MultiHeadAttention", *parts, "", "", bias, num_heads=_HEADS))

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

    def unit(self, rows: str) -> str:
        return self.op("LpNormalization", rows, axis=1, p=2)


def photo_graph(checkpoint: Path, weight_bits: int | None) -> ModelProto:
    """One photo's pixels -> unit vectors: the whole photo's, then each patch's."""
    tower = _Tower(checkpoint, "vision_model", weight_bits)
    count, patch = GRID * GRID, SIDE // GRID
    pixels = tower.input("pixels", TensorProto.UINT8, [SIDE, SIDE, 3])
    pixels = tower.op("Cast", pixels, to=TensorProto.FLOAT)
    pixels = tower.op("Sub", tower.op("Div", pixels, np.float32(127.5)), np.float32(1))
    tiles = tower.op("Reshape", pixels, [GRID, patch, GRID, patch * 3])
    tiles = tower.op("Reshape", tower.op("Transpose", tiles, perm=[0, 2, 1, 3]), [count, -1])
    kernel, bias = tower.layer("embeddings.patch_embedding")
    kernel = kernel.transpose(2, 3, 1, 0).reshape(-1, WIDTH)  # (y, x, channel) x WIDTH
    offsets = bias + tower.tensor("embeddings.position_embedding.weight")
    rows = tower.op("Gemm", tiles, kernel, offsets)
    tokens = MergedTokens(tower, count)
    for block in range(BLOCKS):
        rows, keys = tower.add_attention(rows, block, bias=tokens.attention_bias())
        if weight_bits and block in _MERGES:
            rows = tokens.merge(rows, tower.unit(keys), _MERGES[block])
        rows = tower.add_mlp(rows, f"encoder.layers.{block}")

    weights = np.split(tower.tensor("head.attention.in_proj_weight"), 3)
    biases = np.split(tower.tensor("head.attention.in_proj_bias"), 3)
    query, key, value = zip(weights, biases, strict=True)
    keys, values = tower.linear(tower.norm(rows, "post_layernorm"), key, value)
    probe = tower.tensor("head.probe") @ query[0].T + query[1]
    pooled = tower.attend(probe, keys, values, tokens.attention_bias(queries=1))
    # A patch's own value is what the pooling head would return if it looked at that patch alone.
    rows = tower.op("Concat", pooled, values, axis=0)
    [rows] = tower.linear(rows, tower.layer("head.attention.out_proj"))
    rows = tower.unit(tower.add_mlp(rows, "head", "layernorm"))
    places = tower.op("Concat", [0], tower.op("Add", tokens.of_patches, 1), axis=0)
    return tower.finish(tower.op("Gather", rows, places), TensorProto.FLOAT)


def text_graph(checkpoint: Path, weight_bits: int | None) -> ModelProto:
    """Token embeddings -> one unit vector a text. The 790 MB token table stays outside."""
    tower = _Tower(checkpoint, "text_model", weight_bits)
    tokens = tower.input("tokens", TensorProto.FLOAT, ["texts", POSITIONS, WIDTH])
    index = tower.input("shortcut", TensorProto.INT64, [])
    positions = tower.input("positions", TensorProto.INT64, ["computed"])
    blends = tower.input("blends", TensorProto.FLOAT, [BLOCKS - 1, POSITIONS, "computed"])
    tower.shape = tower.op("Concat", tower.op("Shape", tokens, end=1), [-1, WIDTH], axis=0)
    shortcuts = load_shortcuts()

    def project_everywhere(block: int, rows: str, *layers: Layer) -> list[str]:
        """Blending and projecting commute, so only the computed positions are projected."""
        blend, outputs = tower.op("Gather", blends, block - 1), []
        for computed, (weight, bias) in zip(tower.linear(rows, *layers), layers, strict=True):
            offsets = np.stack([np.outer(1 - s.blends[block - 1].sum(1), bias) for s in shortcuts])
            for own, shortcut in zip(offsets, shortcuts, strict=True):
                own[shortcut.skipped] += shortcut.offsets[block - 1].astype(np.float32) @ weight.T
            blended = tower.op("MatMul", blend, tower.sequences(computed))
            outputs.append(tower.op("Add", blended, tower.op("Gather", offsets, index)))
        return outputs

    rows = tower.rows(tower.op("Add", tokens, tower.tensor("embeddings.position_embedding.weight")))
    wanted: dict[int, str | list[int]] = {0: positions, BLOCKS - 1: [0]}
    for block in range(BLOCKS):
        project = partial(project_everywhere, block) if block else None
        rows, _ = tower.add_attention(rows, block, only=wanted.get(block), project=project)
        rows = tower.add_mlp(rows, f"encoder.layers.{block}")
    [rows] = tower.linear(tower.norm(rows, "final_layer_norm"), tower.layer("head"))
    return tower.finish(tower.unit(rows), TensorProto.FLOAT)


def saturation_graph() -> ModelProto:
    """16 x 64 bytes times the largest int8 weights: a product that only some CPUs get right."""
    graph = GraphBuilder(None)
    levels = graph.input("levels", TensorProto.UINT8, [16, 64])
    weights = np.full((64, 16), 127, np.int8)
    product = graph.op("MatMulIntegerToFloat", levels, weights, np.float32(1), np.float32(1))
    return graph.finish(product, TensorProto.FLOAT)
