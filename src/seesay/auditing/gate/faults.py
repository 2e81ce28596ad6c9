"""The rows of an audit that are at fault, less those that a person has accepted."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from seesay.auditing.exporting.selection import reason_to_drop
from seesay.auditing.findings import FINDINGS, TEXT_FAULTS
from seesay.auditing.gate.baseline import Baseline, Entry
from seesay.auditing.gate.coverage import Coverage
from seesay.auditing.store.decisions import Decision, Decisions, Key
from seesay.auditing.store.folder import load_finished
from seesay.auditing.store.results import SCHEMA, Result, read_results
from seesay.checking.verdict import LABELS, REASONS
from seesay.datasets.layouts import PhotoReader
from seesay.datasets.scratch import DiskList
from seesay.files import StrPath

USUAL_FAULTS = ("contradicted", *TEXT_FAULTS)
MEANINGS = {
    "supported": "The caption is true of the image.",
    "unclear": "The image does not show whether the caption is true.",
    "contradicted": "The caption is false of the image.",
    **FINDINGS,
    "error": "The image could not be judged.",
    "dropped": "A person dropped this caption in review.",
}
_COLUMNS = [
    *("source", "place", "image", "text", "unread_text", "label", "finding", "error", "suspect"),
    *(name for name in SCHEMA.names if name.startswith("photo_")),
]


class Fault(NamedTuple):
    """`file` is `source` as named from the repository's root. Only pages give a `line`."""

    kind: str
    file: str
    line: int | None
    source: str
    place: str
    image: str | None
    text: str | None
    message: str


@dataclass
class Outcome:
    """`counts` has the faults of each kind. `shortfall` names the images that were not seen.

    It `is_inconclusive` if most were not, unless it fails whatever they show.
    """

    counts: Counter[str] = field(default_factory=Counter)
    in_baseline: int = 0
    kept_in_review: int = 0
    gone_from_baseline: int = 0
    shortfall: str | None = None
    is_inconclusive: bool = False
    _faults: DiskList = field(default_factory=DiskList, repr=False)

    def add(self, fault: Fault) -> None:
        self.counts[fault.kind] += 1
        self._faults.append(tuple(fault))

    def faults(self) -> Iterator[Fault]:
        return map(Fault._make, self._faults)


def find_faults(
    audit: StrPath,
    kinds: Collection[str] = USUAL_FAULTS,
    *,
    baseline: Baseline | None = None,
    update_baseline: bool = False,
    with_edits: bool = False,
) -> Outcome:
    """Go through a finished audit's rows. One that was kept in review is no fault.

    Args:
        audit: The audit's folder.
        kinds: The labels and findings that are faults, and "error" for rows that were not judged.
        baseline: The faults that are accepted.
        update_baseline: Accept every fault, unless the outcome is inconclusive.
        with_edits: Take a caption that was edited in review as mended, as it is in an export.
    """
    folder = Path(audit)
    record, summary = load_finished(folder)
    paths, is_site = list(map(Path, record.data)), summary.layout == "pages"
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    prefix = root.relative_to(repository_of(root))
    needs_verdicts = any(kind in LABELS or kind in REASONS for kind in kinds)
    outcome, coverage = Outcome(), Coverage(root, is_site=is_site, needs_verdicts=needs_verdicts)
    decision_of, reader, found = Decisions(folder).finder(), PhotoReader(), set[Entry]()

    for row in read_results(folder, _COLUMNS):
        coverage.add(row)
        kind, decision = reason_to_drop(row, kinds), decision_of(row)
        if decision and not decision.keeps and row["label"] and "contradicted" in kinds:
            kind = kind or "dropped"
        if kind is None:
            continue
        if baseline:
            # Those kept in review too: their decisions stay on one machine, and a baseline travels.
            found.add(entry := Entry.of(kind, row["image"], Key.of(row, reader)))
        if decision and (decision.action == "keep" or (with_edits and decision.caption)):
            outcome.kept_in_review += 1
        elif baseline and entry.identity in baseline.entries:
            outcome.in_baseline += 1
        else:
            outcome.add(_fault(kind, row, decision, prefix, is_site))

    outcome.shortfall = coverage.shortfall()
    is_blind = coverage.is_blind
    if baseline and update_baseline and not is_blind:
        baseline.update(found, {*kinds, *["dropped"] * ("contradicted" in kinds)})
        accepted = outcome.in_baseline + outcome.counts.total()
        return Outcome(Counter(), accepted, outcome.kept_in_review, 0, outcome.shortfall)
    outcome.is_inconclusive = is_blind and (needs_verdicts or update_baseline or not outcome.counts)
    if baseline and not is_blind:
        asked = {entry.identity for entry in baseline.entries.values() if entry.kind in kinds}
        outcome.gone_from_baseline = len(asked - {entry.identity for entry in found})
    return outcome


def repository_of(folder: Path) -> Path:
    """The folder from which a code host names files; failing that, the working one."""
    lineage = [folder, *folder.parents]
    checkouts = [parent for parent in lineage if os.path.lexists(parent / ".git")]
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ""))
    # The workspace comes first, since a built site may be a checkout of its own within it.
    choices = [workspace] * (workspace in checkouts) + checkouts + [workspace, Path.cwd()]
    return next((choice for choice in choices if choice in lineage), folder)


def _fault(kind: str, row: Result, decision: Decision | None, prefix: Path, is_site: bool) -> Fault:
    number = row["place"].partition("#")[0]
    line = int(number) if is_site and number.isdecimal() else None
    message = row["error"] if kind == "error" else f'"{_short(row["text"])}"'
    if is_site and kind == "empty" and row["text"] == "":
        message += ": it is blank, or leaves a link with no name"
    if decision and decision.caption:
        message += f', which review changed to "{_short(decision.caption)}"'
    file = (prefix / row["source"]).as_posix()
    return Fault(kind, file, line, row["source"], row["place"], row["image"], row["text"], message)


def _short(text: str | None) -> str:
    return text if text and len(text) <= 200 else shorten((text or "")[:1000], 200)
