"""Which rows an export keeps, unless a person has decided otherwise."""

from collections.abc import Container

from seesay.auditing.results import Result

DROPPED_BY_DEFAULT = ("contradicted",)


def reason_to_drop(
    result: Result, kinds: Container[str], min_supported: float | None
) -> str | None:
    for kind in (result["label"], result["finding"], result["error"] and "error"):
        if kind in kinds:
            return str(kind)
    if min_supported is not None and result["label"] and result["p_supported"] < min_supported:
        return f"p_supported below {min_supported:g}"
    return None
