"""The Review page: one row of an audit at a time."""

import os
import shlex
import subprocess
from bisect import bisect_left
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Response

from seesay.auditing.findings import FINDINGS
from seesay.auditing.review.entries import Entry
from seesay.auditing.review.session import Choice, Positions, Review
from seesay.auditing.store.results import Result
from seesay.auditing.trimming import false_claims
from seesay.display.cards import Card, marked_text
from seesay.display.thumbnails import Thumbnail, preview
from seesay.errors import InputError
from seesay.web.actions import Actions, Seen
from seesay.web.rendering import render

_GONE = "That row is not in this audit: its photo or caption has changed, or it is from another."


def routes(review: Review) -> APIRouter:
    router = APIRouter(prefix="/review")
    actions = Actions(review, router)
    folder = (subprocess.list2cmdline if os.name == "nt" else shlex.join)([str(review.folder)])

    @router.get("")
    def page(
        row: str = "",
        at: int = 0,
        kind: str = "",
        search: Annotated[str, Query(max_length=500)] = "",
    ) -> Response:
        """`row` is a row's digest. `at` counts from 1, and chooses among duplicates of it."""
        with actions.lock:
            among = review.matching(kind, search)
            position = review.position_of(row, at - 1) if row else at - 1 if at else None
            alert = _GONE if row and position is None else None
            if position is None and len(among):
                position = review.first_undecided(among)
            rows = {"entry": None} if position is None else _rows(review, position, among)
            tally, recent = review.tally(), actions.recent()
        return render(
            "review.html",
            review=review,
            folder=folder,
            findings=list(FINDINGS),
            filters={"kind": kind, "search": search},
            alert=alert,
            tally=tally,
            recent=recent,
            **rows,
            **(_card(review, rows["entry"]) if rows["entry"] else {}),
        )

    @router.post("/decide", status_code=204)
    def decide(
        shown: Seen,
        row: Annotated[str, Form()],
        at: Annotated[int, Form()],
        choice: Annotated[Choice, Form()],
        caption: Annotated[list[str] | None, Form()] = None,  # a list tells empty from absent
    ) -> None:
        with actions.doing(shown, lambda: review.entry(row, at - 1)) as entry:
            review.decide(entry, choice, caption[0] if caption else None)

    return router


def _rows(review: Review, position: int, among: Positions) -> dict[str, Any]:
    entry, *coming = review.page(position, among=among)
    position = entry.result["position"]
    before = bisect_left(among, position)
    return {
        "entry": entry,
        "coming": coming,
        "previous": review.page(among[before - 1], 1)[0] if before else None,
        "number": before + 1 if position in among[before : before + 1] else None,
        "matches": len(among),
    }


def _card(review: Review, entry: Entry) -> dict[str, Any]:
    troubles = []

    def picture(result: Result, side: int) -> Thumbnail | None:
        try:
            return preview(review.photo(result), side)
        except InputError as error:
            troubles.append(str(error))
            return None

    shown, photo = entry.shown, picture(entry.result, 900)
    text = marked_text(shown, false_claims(shown), whole=True)
    card = Card(shown, text, FINDINGS.get(shown["finding"]), photo)
    if entry.partner:
        card.partner, card.partner_photo = entry.partner.result, picture(entry.partner.result, 400)
    return {"shown": card, "trouble": troubles[0] if troubles and not shown["error"] else None}
