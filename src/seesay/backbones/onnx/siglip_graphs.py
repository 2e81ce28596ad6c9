"""SigLIP2's two towers as ONNX graphs, filled from the checkpoint.

With int8 weights they also do less: the photo's merges tokens, and the text's skips positions.
"""

from functools import partial

import numpy as np
from onnx import ModelProto, TensorProto

from seesay.backbones.configs import BackboneConfig
from seesay.backbones.onnx.graph_builder import Layer
from seesay.backbones.onnx.tower import Tower
from seesay.backbones.shortcuts import load_shortcuts

# How many of the 196 tokens are left after which block. Merging earlier costs far more accuracy.
_MERGES = {6: 164, 7: 132, 8: 108, 9: 92}


def photo_graph(config: BackboneConfig, weight_bits: int | None) -> ModelProto:
    """One photo's pixels -> unit vectors: the whole photo's, then each patch's."""
    tower = Tower(config.weights(), "vision_model", config.width, config.heads, weight_bits)
    rows, tokens = tower.see(config.side, config.grid, config.blocks, _MERGES)
    weights = np.split(tower.tensor("head.attention.in_proj_weight"), 3)
    biases = np.split(tower.tensor("head.attention.in_proj_bias"), 3)
    query, key, value = zip(weights, biases, strict=True)
    keys, values = tower.linear(rows, key, value)
    probe = tower.tensor("head.probe") @ query[0].T + query[1]
    pooled = tower.attend(probe, keys, values, tokens.attention_bias(queries=1))
    # A patch's own value is what the pooling head would return if it looked at that patch alone.
    rows = tower.op("Concat", pooled, values, axis=0)
    [rows] = tower.linear(rows, tower.layer("head.attention.out_proj"))
    rows = tower.unit(tower.add_mlp(rows, "head", "layernorm"))
    places = tower.op("Concat", [0], tower.op("Add", tokens.of_patches, 1), axis=0)
    return tower.finish(tower.op("Gather", rows, places))


def text_graph(config: BackboneConfig, weight_bits: int | None) -> ModelProto:
    """Token embeddings -> one unit vector a text. The 790 MB token table stays outside."""
    tower = Tower(config.weights(), "text_model", config.width, config.heads, weight_bits)
    last, length, width = config.blocks - 1, config.positions, config.width
    tokens = tower.input("tokens", TensorProto.FLOAT, ["texts", length, width])
    index = tower.input("shortcut", TensorProto.INT64, [])
    positions = tower.input("positions", TensorProto.INT64, ["computed"])
    blends = tower.input("blends", TensorProto.FLOAT, [last, length, "computed"])
    tower.shape = tower.op("Concat", tower.op("Shape", tokens, end=1), [-1, width], axis=0)
    shortcuts = load_shortcuts(config)

    def project_everywhere(block: int, rows: str, *layers: Layer) -> list[str]:
        """Blending and projecting commute, so only the computed positions are projected."""
        blend, outputs = tower.op("Gather", blends, block - 1), []
        for computed, (weight, bias) in zip(tower.linear(rows, *layers), layers, strict=True):
            assert bias is not None
            offsets = np.stack([np.outer(1 - s.blends[block - 1].sum(1), bias) for s in shortcuts])
            for own, shortcut in zip(offsets, shortcuts, strict=True):
                own[shortcut.skipped] += shortcut.offsets[block - 1].astype(np.float32) @ weight.T
            blended = tower.op("MatMul", blend, tower.sequences(computed))
            outputs.append(tower.op("Add", blended, tower.op("Gather", offsets, index)))
        return outputs

    rows = tower.rows(tower.op("Add", tokens, tower.tensor("embeddings.position_embedding.weight")))
    wanted: dict[int, str | list[int]] = {0: positions, last: [0]}
    for block in range(config.blocks):
        project = partial(project_everywhere, block) if block else None
        rows, _ = tower.add_attention(rows, block, only=wanted.get(block), project=project)
        rows = tower.add_mlp(rows, f"encoder.layers.{block}")
    [rows] = tower.linear(tower.norm(rows, "final_layer_norm"), tower.layer("head"))
    return tower.finish(tower.unit(rows))
