"""Which of a text's 64 positions are worth computing, and how the rest follow from them.

SigLIP2 pads every text to 64 tokens and thinks in the padding, so that cannot be dropped. But many
positions hardly vary from text to text, and others repeat each other, the more so the shorter the
text. Training fits each position as a blend of a chosen few, for five ranges of length.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from seesay.backbones.configs import BackboneConfig
from seesay.files import replacing

# The most tokens that a shortcut serves, with the end token, and how many positions it computes.
COMPUTED = {4: 24, 11: 28, 16: 32, 23: 36, 35: 44}


@dataclass(frozen=True, eq=False)
class Shortcut:
    """After the first block, attention reads `blends @ computed`, plus `offsets` where skipped."""

    positions: np.ndarray  # those computed; the last position, which is the output, comes first
    blends: np.ndarray  # (blocks - 1) x all positions x computed
    offsets: np.ndarray  # (blocks - 1) x skipped x width, in float16

    @property
    def skipped(self) -> np.ndarray:
        return np.setdiff1d(np.arange(self.blends.shape[1]), self.positions)


def choose(ids: np.ndarray) -> np.ndarray:
    """Each text's index into `load_shortcuts()`. It goes by the text alone, never by its batch."""
    return np.searchsorted(list(COMPUTED), np.count_nonzero(ids, axis=1))


def load_shortcuts(config: BackboneConfig) -> list[Shortcut]:
    """One for each range of length. The last, for the longest texts, computes everything."""
    tensors = load_file(Path(__file__).with_name(config.shortcuts))
    fitted = [
        Shortcut(*(tensors[f"{most}.{field}"] for field in Shortcut.__annotations__))
        for most in COMPUTED
    ]
    backwards = np.tile(np.eye(config.positions, dtype=np.float32)[::-1], (config.blocks - 1, 1, 1))
    nothing = np.zeros((config.blocks - 1, 0, config.width), np.float16)
    return [*fitted, Shortcut(np.arange(config.positions)[::-1].copy(), backwards, nothing)]


def save_shortcuts(config: BackboneConfig, shortcuts: Sequence[Shortcut]) -> None:
    tensors = {
        f"{most}.{field}": np.ascontiguousarray(array)
        for most, shortcut in zip(COMPUTED, shortcuts, strict=True)
        for field, array in asdict(shortcut).items()
    }
    with replacing(Path(__file__).with_name(config.shortcuts)) as partial:
        partial.write_bytes(save(tensors))
