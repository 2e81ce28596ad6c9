"""How much of each kind of example each shipped head learns from."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import numpy as np

from seesay.training.head.examples import Example
from seesay.training.head.rows import Rows

# For each kind: the share that is encoded at all, how many times an epoch of the quick look holds
# those, and the share that the second look reads, once. An edit brings its true source along.
_KINDS = {
    "snli": (1, 2.5, 1),
    "snli elsewhere": (1, 0.5, 0.8),
    "caption": (1, 0.7, 0.4),
    "elsewhere": (1, 0.3, 0.15),
    "nearby": (1, 0.2, 0.15),
    "replaced": (0.5, 0.8, 0.25),
    "added": (0.8, 0.7, 0.55),
    "extended": (0.8, 0.5, 0.55),
    "existence": (1, 0.15, 0.15),
    "negated": (1, 1, 0.8),
    "count": (1, 0.6, 0.45),
    "quote": (1, 1, 1),
    "rival": (0.6, 1, 0.22),
    "short": (1, 0.4, 0.17),
    "referring": (1, 0.5, 0.5),
    "swapped": (0.5, 1, 0.7),
    "object": (1, 0.6, 0.25),
    "denial": (1, 0.5, 0.2),
    "side": (1, 0.7, 0.35),
    "foreign": (1, 0.5, 0.3),
    "described": (1, 1.5, 1),
    "edited": (1, 1, 1),
    "described rival": (0.6, 1, 0.35),
    "moved": (1, 0.6, 0.25),
    "tag": (1, 0.8, 0.5),
    "moved tag": (1, 0.6, 0.3),
    "false tag": (1, 1, 1),
    "generated": (1, 1, 0.75),
    "invented": (1, 1.5, 1),
    "transplanted": (1, 1, 0.55),
    "harmless": (0.5, 1, 0.25),
    "title": (0.7, 1, 0.35),
    "aside": (1, 0.5, 0.3),
}
ENCODED, _QUICK, SECOND_LOOK = (
    dict(zip(_KINDS, shares, strict=True)) for shares in zip(*_KINDS.values(), strict=True)
)
# The quick look also learns the second look's answers here, where labels are least sure.
TAUGHT = ("generated", "invented", "described")
CALIBRATED_ON = ("snli", "described", "edited")
FALSE_ALARMS = 0.008  # the share of true dev captions that may be contradicted


@dataclass(frozen=True)
class Mixture:
    """`shares` is how many times an epoch holds each kind."""

    shares: Mapping[str, float]
    epochs: int

    def draw(self, rows: Rows, generator: np.random.Generator) -> np.ndarray:
        drawn = [
            np.resize(generator.permutation(own), int(share * len(own)))
            for kind, share in self.shares.items()
            if len(own := np.flatnonzero(rows.kinds == kind))
        ]
        return generator.permutation(np.concatenate(drawn))


QUICK_LOOK = Mixture({**_QUICK, "stand-in": 0.7}, epochs=4)
SNLI_VE = Mixture({"stand-in": 1, "snli": 1.5}, epochs=4)
WARM_UP = Mixture(dict.fromkeys(_KINDS, 1), epochs=2)


def thin(examples: Sequence[Example], shares: Mapping[str, float]) -> list[Example]:
    """That share of each kind, with its sources. A smaller share is part of any larger one."""
    kept = [e for e in examples if _lot(e) < shares.get(e.kind, 0)]
    needed = {(e.premise, e.context, e.source) for e in kept if e.source}
    needed -= {(e.premise, e.context, e.text) for e in kept}
    sources = (e for e in examples if e.allowed[0] and (e.premise, e.context, e.text) in needed)
    return [*kept, *dict.fromkeys(replace(e, kind="source", source="") for e in sources)]


def _lot(example: Example) -> float:
    """From 0 to 1. Denials are drawn by the photo, so that each keeps its opposite."""
    by_photo = example.kind in ("negated", "existence", "denial", "quote")
    return (
        crc32(f"{example.premise.name} {example.kind if by_photo else example.text}".encode())
        / 2**32
    )


def checkpoint_for(work: Path, rows: Rows, *settings: object) -> Path:
    """Named for all that goes into a run, so that a changed plan starts afresh."""
    described = f"{settings} {rows.examples}".encode()
    tensors = (
        own.numpy().tobytes() for own in (rows.sentence_evidence, rows.taught) if own is not None
    )
    return work / f"{hashlib.sha256(described + b''.join(tensors)).hexdigest()[:16]}.safetensors"
