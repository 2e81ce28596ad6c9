"""`--fail-on` and the options that go with it: what is printed, and the exit status."""

import json
import os
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import typer

from seesay.auditing.gate import USUAL_FAULTS, Baseline, Outcome, find_faults
from seesay.auditing.gate.formats import annotation, check_sarif_target, write_sarif
from seesay.auditing.store.folder import RESULTS, check_kinds
from seesay.cli.console import tell
from seesay.errors import InputError

_LISTED = 20


class Gate:
    """Its options are checked at once, before any long work."""

    def __init__(
        self,
        fail_on: list[str] | None,
        baseline: Path | None = None,
        update_baseline: bool = False,
        sarif: Path | None = None,
    ) -> None:
        self.failing = check_kinds(fail_on or [], "--fail-on")
        if update_baseline and not baseline:
            raise InputError("--update-baseline needs --baseline FILE")
        if sarif:
            check_sarif_target(sarif)
            if baseline and sarif.resolve() == baseline.resolve():
                raise InputError("--sarif and --baseline need a file each")
        self._baseline = Baseline(baseline, may_be_new=update_baseline) if baseline else None
        self._update, self._sarif = update_baseline, sarif
        self.is_asked = bool(self.failing or baseline or sarif)

    def run(self, folder: Path, *, with_edits: bool = False) -> Outcome:
        outcome = find_faults(
            folder,
            self.failing or USUAL_FAULTS,
            baseline=self._baseline,
            update_baseline=self._update,
            with_edits=with_edits,
        )
        if self._sarif:
            write_sarif(self._sarif, outcome)
        return outcome

    def conclude(self, outcome: Outcome, folder: Path, *, as_json: bool = False) -> None:
        """Name the rows at fault too: a build's log may be all that is left of the run."""
        self._tell_what_passed(outcome)
        if self.failing:
            _list_faults(outcome, folder, as_json)
        if outcome.is_inconclusive and (self.failing or self._update):
            raise InputError(outcome.shortfall)
        if self.failing and outcome.counts:
            counted = (f"{count:,} {kind}" for kind, count in sorted(outcome.counts.items()))
            tell(f"Failed on {', '.join(counted)}")
            raise typer.Exit(1)

    def _tell_what_passed(self, outcome: Outcome) -> None:
        if outcome.shortfall and not (outcome.is_inconclusive and (self.failing or self._update)):
            tell(outcome.shortfall)
        if outcome.kept_in_review:
            tell(f"Accepted in review: {outcome.kept_in_review:,}")
        if self._baseline and not outcome.is_inconclusive:
            done = "Written to" if self._update else "Accepted in"
            count = len(self._baseline.entries) if self._update else outcome.in_baseline
            tell(f"{done} {self._baseline.path}: {count:,}")
        if outcome.gone_from_baseline:
            tell(f"No longer found: {outcome.gone_from_baseline:,}. --update-baseline forgets them")


def _list_faults(outcome: Outcome, folder: Path, as_json: bool) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for fault in outcome.faults():  # the runner reads both streams
            print(annotation(fault), file=sys.stderr if as_json else sys.stdout, flush=True)
    for fault in islice(outcome.faults(), _LISTED):
        tell(f"{fault.source}:{fault.place}: {fault.kind}: {fault.image}: {fault.message}")
    if outcome.counts.total() > _LISTED:
        tell(f"The rest are in {folder / RESULTS}, and --json lists them all")


def print_json(summary: dict[str, Any], outcome: Outcome) -> None:
    """One object on one line. Its faults are written one by one, since they may be millions."""

    def encoded(value: Any) -> str:
        return json.dumps(value, default=str).replace("##", "#\\u0023")  # see `printable`

    accepted = {"baseline": outcome.in_baseline, "review": outcome.kept_in_review}
    print(encoded(summary | {"accepted": accepted}).removesuffix("}"), end=', "faults": [')
    for number, fault in enumerate(outcome.faults()):
        print(", " * bool(number) + encoded(fault._asdict()), end="")
    print("]}")
