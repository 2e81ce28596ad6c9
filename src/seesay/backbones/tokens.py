"""Text as SigLIP2 was trained to read it."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from sentencepiece import SentencePieceProcessor

from seesay.backbones.checkpoints import damaged
from seesay.backbones.configs import SIGLIP2, BackboneConfig

_END = 1
# Left behind by caption generators; they say nothing about the photo.
_CONTROL_TOKEN = re.compile(r"<(?:eos|bos|pad|unk|mask)>", re.IGNORECASE)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]")
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "\u00ad")


def blank_out_controls(text: str) -> str:
    """The text with spaces for what carries no meaning. Every position stays where it was."""
    return _CONTROL_TOKEN.sub(lambda token: " " * len(token[0]), _INVISIBLE.sub(" ", text))


def normalise(text: str) -> str:
    """One spelling for texts that differ only in case, spacing, control tokens or a last stop."""
    text = unicodedata.normalize("NFKC", blank_out_controls(text)).casefold()
    spaced = " ".join(text.translate(_PLAIN_QUOTES).split())
    return re.sub(r" (?=[.,;:!?)])|(?<=\() ", "", spaced).rstrip(".!")


class Tokenizer:
    """Reads `tokenizer.model`, which loads over ten times faster than `tokenizer.json`."""

    def __init__(self, config: BackboneConfig = SIGLIP2) -> None:
        self._positions, path = config.positions, config.fetch("tokenizer.model")
        try:
            self._pieces = SentencePieceProcessor(model_proto=path.read_bytes())
        except RuntimeError as error:
            raise damaged(path) from error

    def count(self, text: str) -> int:
        return len(self._pieces.encode(text))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Normalised texts as n x positions ids: the tokens that fit, the end token, then zeros."""
        ids = np.zeros((len(texts), self._positions), np.int64)
        for row, text in zip(ids, texts, strict=True):
            tokens = [*self._pieces.encode(text)[: self._positions - 1], _END]
            row[: len(tokens)] = tokens
        return ids
