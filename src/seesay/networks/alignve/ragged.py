"""Sequences of unequal length, stored end to end so that no layer computes on padding."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad


@dataclass(frozen=True)
class Ragged:
    values: Tensor  # all the sequences' items x width
    mask: Tensor  # sequences x longest; true where there is an item
    places: Tensor  # where each item lies in the flattened mask

    @classmethod
    def of(cls, sequences: Sequence[Tensor], device: torch.device | str = "cpu") -> Self:
        lengths = torch.tensor([len(sequence) for sequence in sequences])
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        places = mask.flatten().nonzero()[:, 0]
        values = torch.cat(list(sequences)).to(device).float()
        return cls(values, mask.to(device), places.to(device))

    @property
    def is_even(self) -> bool:
        """All are of one length, as a grid's regions are, so that padding needs no copy."""
        return len(self.places) == self.mask.numel()

    def holding(self, values: Tensor) -> Self:
        """The same sequences with other values, one for each item."""
        return replace(self, values=values)

    def filled_to(self, length: int) -> Self:
        """Each sequence lengthened with zero vectors, which count as items like the others."""
        filled = pad(self.padded(), (0, 0, 0, length - self.mask.shape[1]))
        return self.of(filled.unbind(), filled.device)

    def padded(self) -> Tensor:
        """Sequences x longest x width, with zeros for padding."""
        if self.is_even:
            return self.values.unflatten(0, self.mask.shape)
        zeros = self.values.new_zeros(self.mask.numel(), self.values.shape[-1])
        return zeros.index_copy_(0, self.places, self.values).unflatten(0, self.mask.shape)

    def packed(self, padded: Tensor) -> Tensor:
        """The inverse of `padded`."""
        items = padded.flatten(0, 1)
        return items if self.is_even else items.index_select(0, self.places)
