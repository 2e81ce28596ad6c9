"""The Review page: one row of an audit at a time."""

import shlex
from typing import Annotated

from fastapi import APIRouter, Form, Response

from seesay.auditing.findings import FINDINGS
from seesay.auditing.review.session import Choice, Review
from seesay.auditing.store.results import Result
from seesay.display.cards import Card, marked_text
from seesay.display.thumbnails import Thumbnail, preview
from seesay.errors import InputError
from seesay.web.rendering import render


def routes(review: Review) -> APIRouter:
    router = APIRouter(prefix="/review")

    @router.get("")
    def page(at: int | None = None) -> Response:
        return _show("review.html", review, review.first_undecided() if at is None else at - 1)

    @router.get("/row")
    def row(at: int) -> Response:
        return _show("row.html", review, at - 1)

    @router.post("/decide")
    def decide(
        row: Annotated[int, Form(ge=0, lt=2**63)],
        digest: Annotated[str, Form()],
        choice: Annotated[Choice, Form()],
        caption: Annotated[str, Form()] = "",
    ) -> Response:
        position = review.decide(row, digest, choice, caption)
        # After an edit the row stays, to show the new caption's verdict.
        return _show("row.html", review, position + (choice != "edit"))

    @router.post("/undo")
    def undo() -> Response:
        position = review.undo()
        return _show("row.html", review, review.first_undecided() if position is None else position)

    return router


def _show(template: str, review: Review, position: int) -> Response:
    entry, *coming = review.page(position)
    troubles = []

    def picture(result: Result, side: int) -> Thumbnail | None:
        try:
            return preview(review.photo(result), side)
        except InputError as error:
            troubles.append(str(error))
            return None

    finding = FINDINGS.get(entry.result["finding"])
    card = Card(entry.result, marked_text(entry.result), finding, picture(entry.result, 900))
    if entry.partner:
        card.partner, card.partner_photo = entry.partner, picture(entry.partner, 400)
    return render(
        template,
        review=review,
        folder=shlex.quote(str(review.folder)),
        entry=entry,
        shown=card,
        coming=coming,
        tally=review.tally(),
        trouble=troubles[0] if troubles and not entry.result["error"] else None,
    )
