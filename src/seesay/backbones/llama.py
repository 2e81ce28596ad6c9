"""The language model's weights, in the form that both ONNX Runtime and PyTorch run them in."""

import numpy as np

from seesay.backbones.checkpoints import Weights
from seesay.backbones.configs import VlmConfig

EPSILON = 1e-5
MAX_POSITIONS = 4096  # far above a photo and two claims, even at a token a byte
TOKEN_TABLE = "model.text_model.embed_tokens.weight"
# Projections of one input are stacked, since one large product is faster than three small ones.
_PARTS = {
    "attention_norm": ["input_layernorm"],
    "qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "out": ["self_attn.o_proj"],
    "mlp_norm": ["post_attention_layernorm"],
    "gate_up": ["mlp.gate_proj", "mlp.up_proj"],
    "down": ["mlp.down_proj"],
}


def layer_weights(weights: Weights, layer: int) -> dict[str, np.ndarray]:
    prefix = f"model.text_model.layers.{layer}"
    return {
        name: np.concatenate([weights[f"{prefix}.{part}.weight"] for part in parts])
        for name, parts in _PARTS.items()
    }


def rotations(config: VlmConfig, positions: int) -> tuple[np.ndarray, np.ndarray]:
    """The cosines and sines of the rotary embedding, as positions x half a head's width."""
    half = config.width // config.heads // 2
    angles = np.outer(np.arange(positions), float(config.rope_theta) ** (-np.arange(half) / half))
    return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
