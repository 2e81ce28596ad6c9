"""One pass over the results: the counts, the histogram, and the rows most worth a look."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seesay.auditing.findings import FINDINGS
from seesay.auditing.store.folder import KINDS
from seesay.auditing.store.results import result_batches

BINS = 20
# How many rows of each kind the report lists, so that its size does not depend on the data's.
SHOWN = dict.fromkeys([*FINDINGS, "error"], 100) | {
    "contradicted": 600,
    "unclear": 300,
    "supported": 100,
    "repair": 200,
}


@dataclass
class Survey:
    rows: int
    counts: dict[str, int]
    repairs: int
    histogram: dict[str, np.ndarray]  # of p_supported, for each label
    shown: list[int]  # row numbers, worst first


def survey(folder: Path) -> Survey:
    counts: Counter[str] = Counter()
    histogram = {label: np.zeros(BINS, int) for label in ("contradicted", "unclear", "supported")}
    worst = {kind: np.empty((0, 2)) for kind in SHOWN}  # badness, row
    columns = ["row", "label", "p_supported", "finding", "error", "repair_row"]
    for batch in result_batches(folder, columns):
        counts["rows"] += len(batch)
        support = batch["p_supported"].to_numpy(zero_copy_only=False)
        masks = {kind: _mask(batch, kind) for kind in SHOWN}
        for label, bins in histogram.items():
            bins += np.histogram(
                support[masks[label] & ~_is_unjudged(batch)].clip(0, 1), BINS, (0, 1)
            )[0]
        ranked = np.column_stack([badness(batch), batch["row"].to_numpy()])
        for kind, mask in masks.items():
            counts[kind] += int(mask.sum())
            both = np.concatenate([worst[kind], ranked[mask]])
            worst[kind] = both[np.argsort(both[:, 0], kind="stable")[: SHOWN[kind]]]
    shown = np.unique(np.concatenate(list(worst.values())), axis=0)[:, 1].astype(int).tolist()
    by_kind = {kind: counts[kind] for kind in KINDS}
    return Survey(counts["rows"], by_kind, counts["repair"], histogram, shown)


def _mask(batch: pa.RecordBatch, kind: str) -> np.ndarray:
    if kind in ("error", "repair"):
        mask = batch["error" if kind == "error" else "repair_row"].is_valid()
    else:
        mask = pc.equal(batch["finding" if kind in FINDINGS else "label"], kind).fill_null(False)
    return mask.to_numpy(zero_copy_only=False)


def _is_unjudged(batch: pa.RecordBatch) -> np.ndarray:
    """Only a verdict with a `reason` is unclear with no support at all."""
    return _mask(batch, "unclear") & (batch["p_supported"].to_numpy(zero_copy_only=False) == 0)


def badness(batch: pa.RecordBatch) -> np.ndarray:
    """Lower is worse: first by the kind of trouble, then by p_supported."""
    masks = {kind: _mask(batch, kind) for kind in KINDS}
    support = batch["p_supported"].to_numpy(zero_copy_only=False)
    faulty = masks["empty"] | masks["placeholder"] | masks["vague"]
    doubted = masks["unclear"] & ~_is_unjudged(batch)
    order = [masks["contradicted"], doubted, faulty, masks["error"], masks["supported"]]
    return 2 * np.select(order, range(len(order)), len(order)) + np.nan_to_num(support)
