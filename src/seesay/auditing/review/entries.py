"""A row under review, and the decisions that a choice about it comes to."""

from collections.abc import Callable
from dataclasses import dataclass

from seesay.auditing.store.decisions import Decision
from seesay.auditing.store.results import Result
from seesay.auditing.trimming import trimming_of
from seesay.errors import InputError


@dataclass
class Entry:
    """A row of results.parquet, with its `position` and `digest`, and what was decided."""

    result: Result
    decision: Decision | None
    edit: Decision | None  # the new caption that the row has, or had when it was dropped
    partner: "Entry | None" = None  # the row whose photo is proposed for this caption

    @property
    def shown(self) -> Result:
        """The row as it would be kept."""
        return self.edit.applied_to(self.result) if self.edit else self.result

    @property
    def is_dropped(self) -> bool:
        return self.decision is not None and not self.decision.keeps

    @property
    def is_repaired(self) -> bool:
        """Whether the proposed photo has been given this row's original caption."""
        theirs = self.partner.decision if self.partner else None
        return theirs is not None and theirs.caption == self.result["text"]

    @property
    def is_repair_blocked(self) -> bool:
        """A caption that was kept is never overwritten."""
        if not (self.partner and self.partner.decision) or self.partner.is_dropped:
            return False
        return bool(self.partner.shown["text"] != self.result["text"])

    @property
    def trimmed(self) -> Decision | None:
        """The edit that takes out its false claims, if it has both false and other ones."""
        trimming = trimming_of(self.shown)
        return trimming.as_decision() if trimming and trimming.text else None

    def __repr__(self) -> str:
        """What a person decides on. Where the row stands among the others is no part of it."""
        row = self.result["digest"], self.result["label"], self.trimmed
        return f"Entry{(*row, self.decision, self.edit, self.partner)}"

    def kept(self) -> Decision:
        return self.edit._replace(action="edit") if self.edit else Decision("keep")

    def repaired(self, edited: Callable[[Result, str], Decision]) -> list[tuple[Result, Decision]]:
        """The caption leaves for the partner's row. If this row has another, it stays with that."""
        if self.partner is None:
            raise InputError("no repair is proposed for this row")
        if self.is_repair_blocked:
            raise InputError(
                f"the proposed photo's own row, number {self.partner.result['position'] + 1:,},"
                " is kept with another caption: drop that row first"
            )
        theirs = self.partner.decision
        if theirs is None or not theirs.keeps:
            given = edited(self.partner.result, self.result["text"])
            theirs = given._replace(action="received") if given.caption and not theirs else given
        ours = self.kept() if self.edit and not self.is_dropped else Decision("moved")
        return [(self.result, ours), (self.partner.result, theirs)]
