"""The first layers of a Llama language model, frozen, with a low-rank adapter (Hu et al. 2022).

A photo's tokens pass through the layers as they were trained. The adapter changes only how a
claim's tokens are read, so training it never has to reach back through the photo.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, rms_norm, silu

Past = list[tuple[Tensor, Tensor]]  # each layer's keys and values: photos x heads x tokens x width
PROJECTIONS = ("qkv", "out", "gate_up", "down")


class LowRank(nn.Module):
    """Starts as no change at all."""

    def __init__(self, weight: Tensor, rank: int) -> None:
        super().__init__()
        outputs, inputs = weight.shape
        self.down = nn.Parameter(torch.randn(inputs, rank) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(rank, outputs))


class LanguageModel:
    """The frozen weights. Products run in their type, and the residual stream in float32."""

    def __init__(
        self,
        layers: Sequence[Mapping[str, Tensor]],
        rotations: tuple[Tensor, Tensor],
        heads: int,
        epsilon: float,
    ) -> None:
        self._layers, self._heads = layers, heads
        self._cosines, self._sines = rotations
        self._norm = partial(rms_norm, eps=epsilon)

    def new_adapter(self, layers: int, rank: int) -> nn.ModuleDict:
        """For the last `layers` layers: gradients then stop half way down."""
        return nn.ModuleDict(
            {
                str(number): nn.ModuleDict(
                    {name: LowRank(layer[name], rank) for name in PROJECTIONS}
                )
                for number, layer in list(enumerate(self._layers))[-layers:]
            }
        )

    @torch.no_grad()
    def read_photos(self, rows: Tensor) -> Past:
        """From photos x tokens x width."""
        present: Past = []
        self._run(rows.flatten(0, 1), rows.new_ones(rows.shape[:2], dtype=torch.bool), {}, present)
        return present

    def read_claims(
        self,
        rows: Tensor,
        filled: Tensor,
        past: Past,
        photos: Tensor,
        adapter: Mapping[str, Tensor],
    ) -> Tensor:
        """The last layer's states for `rows`, which are all the claims' tokens, end to end.

        `filled` is claims x longest, true where a claim has a token; `photos` index `past`.
        """
        return self._run(rows, filled, adapter, None, past, photos)

    def _run(
        self,
        rows: Tensor,
        filled: Tensor,
        adapter: Mapping[str, Tensor],
        present: Past | None,
        past: Past | None = None,
        photos: Tensor | None = None,
    ) -> Tensor:
        start, length = past[0][0].shape[2] if past else 0, filled.shape[1]
        places = filled.flatten().nonzero()[:, 0]
        positions = start + places % length
        turn = self._cosines[positions, None], self._sines[positions, None]
        # Padding comes last, so a causal mask hides it from every real token.
        hidden = filled.new_ones(length, start + length).triu(start + 1)
        rows, width = rows.float(), rows.shape[1]
        for number, layer in enumerate(self._layers):
            project = partial(_project, layer, adapter, number)
            packed = project("qkv", self._norm(rows, [width], layer["attention_norm"]))
            packed = packed.unflatten(1, (-1, width // self._heads))
            key_heads = (packed.shape[1] - self._heads) // 2
            turned, values = packed.split([self._heads + key_heads, key_heads], 1)
            packed = torch.cat([_rotate(turned, *turn), values], 1)
            padded = packed.new_zeros(filled.numel(), *packed.shape[1:]).index_copy(
                0, places, packed
            )
            padded = padded.unflatten(0, filled.shape).transpose(1, 2)
            queries, keys, values = padded.split([self._heads, key_heads, key_heads], 1)
            if present is not None:
                present.append((keys, values))
            if past:
                keys = torch.cat([past[number][0][photos], keys], 2)
                values = torch.cat([past[number][1][photos], values], 2)
            attended = _attend(queries, keys, values, hidden)
            attended = attended.transpose(1, 2).reshape(-1, width).index_select(0, places)
            rows = rows + project("out", attended)
            gate, up = project("gate_up", self._norm(rows, [width], layer["mlp_norm"])).chunk(2, 1)
            rows = rows + project("down", silu(gate) * up)
        return rows


def _project(
    layer: Mapping[str, Tensor], adapter: Mapping[str, Tensor], number: int, name: str, rows: Tensor
) -> Tensor:
    rows = rows.to(layer[name].dtype)
    output = linear(rows, layer[name])
    if (down := adapter.get(f"{number}.{name}.down")) is None:
        return output
    return output.addmm_(rows @ down.to(rows.dtype), adapter[f"{number}.{name}.up"].to(rows.dtype))


def _attend(queries: Tensor, keys: Tensor, values: Tensor, hidden: Tensor) -> Tensor:
    """Written out, since on sequences this short the fused kernel is three times slower."""
    sharing = queries.shape[1] // keys.shape[1]  # query heads to a key head
    grouped = (queries / queries.shape[-1] ** 0.5).reshape(*keys.shape[:2], -1, keys.shape[-1])
    weights = (grouped @ keys.mT).masked_fill(hidden.repeat(sharing, 1), -torch.inf).softmax(-1)
    return (weights @ values).view(queries.shape)


def _rotate(heads: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
    first, second = heads.chunk(2, -1)
    turned = [first * cosines - second * sines, second * cosines + first * sines]
    return torch.cat(turned, -1).to(heads.dtype)
