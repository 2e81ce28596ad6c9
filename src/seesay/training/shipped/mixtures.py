"""How much of each kind of example each shipped head learns from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seesay.training.head.rows import Rows


@dataclass(frozen=True)
class Mixture:
    """`shares` is how many times an epoch holds each kind. An edit brings its true source along."""

    shares: Mapping[str, float]
    epochs: int
    rate: float = 1e-3

    def draw(
        self, rows: Rows, generator: np.random.Generator, usable: np.ndarray | bool = True
    ) -> np.ndarray:
        drawn = [
            np.resize(generator.permutation(own), int(share * len(own)))
            for kind, share in self.shares.items()
            if len(own := np.flatnonzero((rows.kinds == kind) & usable))
        ]
        return generator.permutation(np.concatenate(drawn))

    def checkpoint(self, work: Path, recipe: object, network: object, rows: Rows) -> Path:
        """Named for all that goes into it, so that a changed plan starts afresh."""
        described = f"{self} {recipe} {network} {rows.examples} {rows.taught}".encode()
        name = hashlib.sha256(described + rows.sentence_evidence.numpy().tobytes()).hexdigest()
        return work / f"{name[:16]}.safetensors"
