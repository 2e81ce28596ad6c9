"""SmolVLM as two ONNX graphs: its image tower, and the first layers of its language model.

`networks.language` computes the second in PyTorch.
"""

from collections.abc import Mapping

import numpy as np
from onnx import ModelProto, TensorProto

from seesay.backbones.configs import VlmConfig
from seesay.backbones.llama import EPSILON, MAX_POSITIONS, layer_weights, rotations
from seesay.backbones.onnx.graph_builder import GraphBuilder
from seesay.backbones.onnx.tower import Tower

# How many of the 1,024 tokens are left after which block. Merging earlier blurs small things.
_MERGES = {4: 768, 6: 576, 8: 448}


def photo_graph(config: VlmConfig, weight_bits: int | None) -> ModelProto:
    """One photo's pixels -> the tokens that stand for it in the language model's input."""
    weights = config.weights()
    tower = Tower(
        weights, "model.vision_model", config.tower_width, config.tower_heads, weight_bits
    )
    rows, tokens = tower.see(config.side, config.grid, config.tower_blocks, _MERGES)
    patches = tower.op("Gather", rows, tokens.of_patches)
    shuffled = tower.tiled(patches, config.grid // config.shuffle, config.shuffle)
    projection = weights["model.connector.modality_projection.proj.weight"]
    return tower.finish(*tower.linear(shuffled, (projection, None)))


def language_graph(
    config: VlmConfig, adapter: Mapping[str, np.ndarray], weight_bits: int | None
) -> ModelProto:
    """Token embeddings and each layer's past keys and values -> states, and the new past.

    The input "adapt" is 1 for a claim's tokens, and 0 for a photo's, which the adapter leaves be.
    """
    graph, weights = GraphBuilder(weight_bits), config.weights()
    op = graph.op
    rows = graph.input("rows", TensorProto.FLOAT, ["tokens", config.width])
    gain = graph.input("adapt", TensorProto.FLOAT, [])
    total = graph.input("total", TensorProto.INT32, [1])  # tokens, with those of the past
    last = op("Sub", total, np.int32(1))
    turns = [graph.constant(table) for table in rotations(config, MAX_POSITIONS)]
    past_shape: list[int | str] = [1, config.key_heads, "past", config.width // config.heads]

    def norm(rows: str, scale: np.ndarray) -> str:
        return op("SimplifiedLayerNormalization", rows, scale, epsilon=EPSILON)

    presents = []
    for layer in range(config.layers):
        own = layer_weights(weights, layer)

        def project(rows: str, name: str, layer: int = layer, own: dict = own) -> str:
            [output] = graph.linear(rows, (own[name], None))
            if (down := adapter.get(f"{layer}.{name}.down")) is None:
                return output
            narrow = op("Mul", op("MatMul", rows, down.astype(np.float32)), gain)
            return op("Gemm", narrow, adapter[f"{layer}.{name}.up"].astype(np.float32), output)

        past = [graph.input(f"{kind}{layer}", TensorProto.FLOAT, past_shape) for kind in "kv"]
        packed = op("Unsqueeze", project(norm(rows, own["attention_norm"]), "qkv"), [0])
        attended, *present = graph.op_with_outputs(
            3,
            "GroupQueryAttention",
            *(packed, "", "", *past, last, total, *turns),
            num_heads=config.heads,
            kv_num_heads=config.key_heads,
            do_rotary=1,
        )
        presents += present
        rows = op("Add", rows, project(op("Squeeze", attended, [0]), "out"))
        wide = project(norm(rows, own["mlp_norm"]), "gate_up")
        gate, up = graph.op_with_outputs(2, "Split", wide, axis=1, num_outputs=2)
        rows = op("Add", rows, project(op("Mul", op("QuickGelu", gate, alpha=1.0), up), "down"))
    return graph.finish(rows, *presents)
