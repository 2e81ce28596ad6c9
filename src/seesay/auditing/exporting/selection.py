"""Which rows an export keeps."""

from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from seesay.auditing.store.decisions import Decision
from seesay.auditing.store.results import Result
from seesay.auditing.trimming import Trimming, trimming_of
from seesay.checking.trimming import MIN_SUPPORTED
from seesay.datasets.pair import Pair

DROPPED_BY_DEFAULT = ("contradicted",)
EMPTIED = "nothing checkable is left after trimming"
_DECIDED = {"drop": "dropped in review", "moved": "caption moved in review"}


class Fate(NamedTuple):
    pair: Pair
    result: Result
    decision: Decision | None
    reason: str | None  # why it is dropped
    trimming: Trimming | None = None

    @property
    def change(self) -> Decision | None:
        """What a person decided, or else what trimming comes to."""
        return self.trimming.as_decision() if self.trimming else self.decision


def select(
    rows: Iterable[tuple[Pair, Result, Decision | None]],
    kinds: Container[str],
    min_supported: float | None,
    trim: bool,
) -> Iterator[Fate]:
    """The rows of one sample stay or go together. They go if any does, unless a person kept one."""
    fates = ((_trimmed if trim else _whole)(*row, kinds, min_supported) for row in rows)
    for (_, key), group in groupby(fates, lambda fate: (fate.pair.source, fate.pair.sample)):
        if key is None:
            yield from group
            continue
        sample = list(group)
        deciding = [fate for fate in sample if fate.decision] or sample
        goes = any(fate.reason for fate in deciding)
        for fate in sample:
            yield fate._replace(reason=(fate.reason or "its sample is dropped") if goes else None)


def _whole(
    pair: Pair,
    result: Result,
    decision: Decision | None,
    kinds: Container[str],
    min_supported: float | None,
) -> Fate:
    return Fate(pair, result, decision, reason_to_drop(result, kinds, min_supported, decision))


def _trimmed(
    pair: Pair,
    result: Result,
    decision: Decision | None,
    kinds: Container[str],
    min_supported: float | None,
) -> Fate:
    """The threshold is then for each claim, and `kinds` are looked for in what is left."""
    threshold = MIN_SUPPORTED if min_supported is None else min_supported
    if decision or not (trimming := trimming_of(result, threshold)):
        return _whole(pair, result, decision, kinds, None)
    if trimming.text is None:
        return Fate(pair, result, None, EMPTIED, trimming)
    left = trimming.as_decision().applied_to(result)
    return Fate(pair, result, None, reason_to_drop(left, kinds), trimming)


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
