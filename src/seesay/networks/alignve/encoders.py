"""Blocks that turn region features or word vectors into sequences of the common width `d`."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, scaled_dot_product_attention

from seesay.networks.alignve.ragged import Ragged

HEADS, LAYERS = 6, 2

# "paper" is equations 5 to 7. "pytorch" is nn.MultiheadAttention, which format 1 models use: it
# has biases, and divides by the root of a head's width.
AttentionKind = Literal["paper", "pytorch"]


class Positions(nn.Module):
    """Equations 10 to 12: add sines and cosines of each word's position."""

    def forward(self, words: Ragged) -> Ragged:
        width, device = words.values.shape[-1], words.values.device
        position = torch.arange(words.mask.shape[1], device=device)[:, None]
        angles = position / 10000 ** (torch.arange(0, width, 2, device=device) / width)
        encoding = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :width]
        return words.holding(words.values + words.packed(encoding.expand(len(words.mask), -1, -1)))


class EachItem(nn.Sequential):
    """Layers applied to each region or word alone."""

    def forward(self, items: Ragged) -> Ragged:
        return items.holding(super().forward(items.values))


class UnitLength(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return normalize(values, dim=-1)


class SelfAttention(nn.Module):
    """Equations 5 to 7. `scale` multiplies the products of queries and keys."""

    def __init__(
        self, width: int, heads: int, *, scale: float | None = None, bias: bool = True
    ) -> None:
        super().__init__()
        self.heads, self.scale = heads, scale
        self.inward, self.outward = nn.Linear(width, 3 * width, bias), nn.Linear(width, width, bias)

    def forward(self, items: Ragged) -> Ragged:
        projected = items.holding(self.inward(items.values)).padded()
        # 3 x sequences x heads x longest x width of a head
        query, key, value = projected.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        with torch.autocast(query.device.type, enabled=False):  # On a CPU, fp32 is faster here.
            heads = scaled_dot_product_attention(
                query.float(),
                key.float(),
                value.float(),
                items.mask[:, None, None],
                scale=self.scale,
            )
        return items.holding(self.outward(items.packed(heads.transpose(1, 2).flatten(2))))


class AttEncLayer(nn.Module):
    """Equation 8 as printed: its second residual is the attention's output."""

    def __init__(self, attention: SelfAttention, width: int) -> None:
        super().__init__()
        self.attention, self.feed_forward = attention, nn.Linear(width, width)
        self.inner_norm, self.outer_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, items: Ragged) -> Ragged:
        attended = self.attention(items).values
        fed = self.feed_forward(self.inner_norm(attended + items.values)).relu()
        return items.holding(self.outer_norm(fed + attended))


class Gru(nn.Module):
    """Reads left to right, so padding comes after every state that is kept."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, width, batch_first=True)

    def forward(self, words: Ragged) -> Ragged:
        return words.holding(words.packed(self.gru(words.padded())[0]))


class Residual(nn.Sequential):
    def forward(self, items: Ragged) -> Ragged:
        return items.holding(items.values + super().forward(items).values)


def att_enc(inputs: int, width: int, attention: AttentionKind = "paper") -> nn.Module:
    """Equation 4. Projecting first makes equation 8's sizes agree, and divisible by six."""
    # Equation 5's d_p is the width of the features that go in, not that of a head.
    scale, bias = (inputs**-0.5, False) if attention == "paper" else (None, True)
    layers = (
        AttEncLayer(SelfAttention(width, HEADS, scale=scale, bias=bias), width)
        for _ in range(LAYERS)
    )
    return nn.Sequential(EachItem(nn.Linear(inputs, width)), *layers)


def positioned_att_enc(inputs: int, width: int, attention: AttentionKind = "paper") -> nn.Module:
    """Equations 10 to 13."""
    return nn.Sequential(Positions(), att_enc(inputs, width, attention))


def mlp(inputs: int, width: int) -> nn.Module:
    return EachItem(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width))


def unit_projection(inputs: int, width: int) -> nn.Module:
    return EachItem(UnitLength(), nn.Linear(inputs, width))


def self_attended(inputs: int, width: int) -> nn.Module:
    """EVE's encoder: one head of self-attention."""
    return nn.Sequential(mlp(inputs, width), Residual(SelfAttention(width, heads=1)))


def self_attended_gru(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(self_attended(inputs, width), Gru(width, width))
