"""Common words' vectors, shipped so that a sentence costs one pass of the text tower, not ten."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from seesay.backbones.configs import SIGLIP2, BackboneConfig
from seesay.files import replacing


def in_a_scene(word: str) -> str:
    """The text whose vector stands for a word. Alone, a word also means its letters on a sign."""
    return f"there is {word} in the scene"


class Lexicon:
    def __init__(self, config: BackboneConfig = SIGLIP2, *, is_empty: bool = False) -> None:
        self._tensors = load_file(Path(__file__).with_name(config.word_vectors))
        words = self._tensors["words"].tobytes().decode().split("\n")
        self._rows = {} if is_empty else {word: row for row, word in enumerate(words)}

    def __contains__(self, word: str) -> bool:
        return word in self._rows

    def get(self, word: str) -> np.ndarray | None:
        row = self._rows.get(word)
        if row is None:
            return None
        return self._tensors["mean"] + self._tensors["levels"][row] * self._tensors["steps"][row]


def save_lexicon(config: BackboneConfig, words: Sequence[str], vectors: np.ndarray) -> None:
    """Words' vectors are mostly their shared mean, so the rest fits in a byte a number."""
    mean = vectors.mean(axis=0, dtype=np.float32)
    offsets = vectors - mean
    steps = np.abs(offsets).max(axis=1) / 127
    tensors = {
        "words": np.frombuffer("\n".join(words).encode(), np.uint8),
        "mean": mean,
        "steps": steps,
        "levels": np.rint(offsets / steps[:, None]).astype(np.int8),
    }
    with replacing(Path(__file__).with_name(config.word_vectors)) as partial:
        partial.write_bytes(save(tensors))
