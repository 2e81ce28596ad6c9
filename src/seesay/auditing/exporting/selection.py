"""Which rows an export keeps."""

from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from seesay.auditing.store.decisions import Decision
from seesay.auditing.store.results import Result
from seesay.datasets.pair import Pair

DROPPED_BY_DEFAULT = ("contradicted",)
_DECIDED = {"drop": "dropped in review", "moved": "caption moved in review"}


class Fate(NamedTuple):
    pair: Pair
    result: Result
    decision: Decision | None
    reason: str | None  # why it is dropped


def select(
    rows: Iterable[tuple[Pair, Result, Decision | None]],
    kinds: Container[str],
    min_supported: float | None,
) -> Iterator[Fate]:
    """The rows of one sample stay or go together. They go if any does, unless a person kept one."""
    fates = (Fate(*row, reason_to_drop(row[1], kinds, min_supported, row[2])) for row in rows)
    for (_, key), group in groupby(fates, lambda fate: (fate.pair.source, fate.pair.sample)):
        if key is None:
            yield from group
            continue
        sample = list(group)
        deciding = [fate for fate in sample if fate.decision] or sample
        goes = any(fate.reason for fate in deciding)
        for fate in sample:
            yield fate._replace(reason=(fate.reason or "its sample is dropped") if goes else None)


def is_judged(result: Result) -> bool:
    """Whether its p_supported means anything, so that a threshold applies."""
    return bool(result["label"]) and not result.get("reason")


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
    if min_supported is not None and is_judged(result) and result["p_supported"] < min_supported:
        return f"p_supported below {min_supported:g}"
    return None
