"""A verdict's claims, as an audit keeps them."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from seesay.checking.verdict import LABELS, Verdict

CLAIM_TYPE = pa.struct(
    {
        "text": pa.string(),
        "start": pa.int32(),
        "end": pa.int32(),
        "label": pa.string(),
        "p_supported": pa.float64(),
        "p_unclear": pa.float64(),
        "p_contradicted": pa.float64(),
        "checkable": pa.bool_(),
        "refers_back": pa.bool_(),
        "suspect": pa.string(),
        "suspect_start": pa.int32(),
        "suspect_end": pa.int32(),
    }
)


class StoredClaim(NamedTuple):
    """The fields of CLAIM_TYPE. Spans index the row's text."""

    text: str
    start: int
    end: int
    label: str
    p_supported: float
    p_unclear: float
    p_contradicted: float
    checkable: bool
    refers_back: bool
    suspect: str | None
    suspect_start: int | None
    suspect_end: int | None

    @property
    def probabilities(self) -> dict[str, float]:
        chances = self.p_supported, self.p_unclear, self.p_contradicted
        return dict(zip(LABELS, chances, strict=True))


def pack_claims(verdict: Verdict) -> str:
    """As JSON, for SQLite and for Ray."""
    packed = []
    for claim in verdict.claims:
        is_doubted = claim.checkable and claim.label != "supported" and not verdict.reason
        words = [w for w in verdict.words if is_doubted and claim.start <= w.start < claim.end]
        word = min(words, key=lambda word: word.support, default=None)
        packed.append(
            [
                *(claim.text, claim.start, claim.end, claim.label),
                *(float(claim.probabilities[label]) for label in LABELS),
                *(bool(claim.checkable), bool(claim.refers_back)),
                *((word.text, word.start, word.end) if word else (None, None, None)),
            ]
        )
    return json.dumps(packed, separators=(",", ":"))


def unpack_claims(packed: str | None) -> list[StoredClaim] | None:
    return None if packed is None else list(map(StoredClaim._make, json.loads(packed)))


def claims_of(result: Mapping[str, Any]) -> list[StoredClaim]:
    """Of a row of results.parquet."""
    return [StoredClaim(**claim) for claim in result["claims"] or ()]
