"""A row less its false claims, worked out from the stored claims alone."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from seesay.auditing.store.claims import StoredClaim, claims_of
from seesay.auditing.store.decisions import Decision
from seesay.checking.combining import combine
from seesay.checking.trimming import MIN_SUPPORTED, trim
from seesay.checking.verdict import LABELS

_OWN_FAULTS = ("contradicted", "doubtful")  # other claims go only for their neighbours' sake


class Trimming(NamedTuple):
    """`text` is what is left, or None if that is nothing checkable."""

    text: str | None
    kept: list[StoredClaim]
    removed: list[tuple[StoredClaim, str]]  # each with the reason

    def as_decision(self) -> Decision:
        """As an edit, with the verdict that the kept claims add up to."""
        if self.text is None:
            return Decision("drop")
        judged = [claim for claim in self.kept if claim.checkable]
        chances = combine(np.array([list(claim.probabilities.values()) for claim in judged]))
        label, worst = LABELS[chances.argmax()], min(judged, key=lambda claim: claim.p_supported)
        supported, unclear, contradicted = chances.tolist()
        suspect = None if label == "supported" else worst.suspect
        return Decision("edit", self.text, label, supported, unclear, contradicted, suspect)


def trimming_of(result: Mapping[str, Any], min_supported: float = MIN_SUPPORTED) -> Trimming | None:
    """None if the row has no claim to remove."""
    claims = claims_of(result)
    if not claims or not (trimmed := trim(result["text"], claims, min_supported)).removed:
        return None
    return Trimming(
        None if trimmed.is_emptied else trimmed.text,
        [claim for number, claim in enumerate(claims) if number not in trimmed.removed],
        [(claims[number], cause) for number, cause in trimmed.removed.items()],
    )


def false_claims(result: Mapping[str, Any]) -> list[StoredClaim]:
    """Those that trimming removes for a fault of their own."""
    trimming = trimming_of(result)
    return [claim for claim, cause in trimming.removed if cause in _OWN_FAULTS] if trimming else []
