"""Which rows an export keeps."""

from collections.abc import Container

from seesay.auditing.store.decisions import Decision
from seesay.auditing.store.results import Result

DROPPED_BY_DEFAULT = ("contradicted",)
_DECIDED = {"drop": "dropped in review", "moved": "caption moved in review"}


def reason_to_drop(
    result: Result,
    kinds: Container[str],
    min_supported: float | None = None,
    decision: Decision | None = None,
) -> str | None:
    """A person's decision overrules the model, either way."""
    if decision:
        return _DECIDED.get(decision.action)
    for kind in (result["label"], result["finding"], result["error"] and "error"):
        if kind in kinds:
            return str(kind)
    if min_supported is not None and result["label"] and result["p_supported"] < min_supported:
        return f"p_supported below {min_supported:g}"
    return None
