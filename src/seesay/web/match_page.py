"""The Match page: pair the items that teach the matcher most, and watch it improve."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Response

from seesay.display.thumbnails import preview
from seesay.linking.by_hand import Pairing
from seesay.linking.by_hand.items import Item, Side
from seesay.linking.by_hand.session import Move
from seesay.web.actions import Actions, Seen, seen
from seesay.web.rendering import render

Start = Annotated[int, Query(ge=0, lt=2**31)]
_PAIRS_LISTED = 10
_ANOTHER = "The item that you were looking at has been answered or has changed. This is another."


def routes(pairing: Pairing) -> APIRouter:
    router = APIRouter(prefix="/match")
    actions = Actions(pairing, router)

    @router.get("")
    def page(
        about: str = "", search: str = "", start: Start = 0, listed: str = "", older: Start = 0
    ) -> Response:
        """`search` and `start` choose the partners; `listed` and `older`, the pairs so far."""
        with actions.lock:
            question, pairs = pairing.question(search, start=start), pairing.pairs(listed)
            older = older if older < len(pairs) else 0
            return render(
                "match.html",
                alert=_ANOTHER if about and about != seen(question.item) else None,
                pairing=pairing,
                question=question,
                recent=actions.recent(),
                pairs=pairs,
                page_size=_PAIRS_LISTED,
                place={"search": search, "start": start, "listed": listed, "older": older},
            )

    @router.get("/photo")
    def photo(side: Side, name: str) -> Response:
        if (item := pairing.find(side, name)) is None:
            raise HTTPException(404, "there is no such item")
        return Response(preview(pairing.photo(item), 640).jpeg, media_type="image/jpeg")

    @router.post("/answer", status_code=204)
    def answer(
        shown: Seen,
        move: Annotated[Move, Form()],
        left: Annotated[str, Form()],
        right: Annotated[str, Form()] = "",
    ) -> None:
        def look() -> tuple[Item, Item | None] | None:
            item = pairing.find("left", left)
            return (item, pairing.find("right", right)) if item else None

        with actions.doing(shown, look) as items:
            pairing.answer(move, *items)

    @router.post("/refit")
    def refit() -> Response:
        return render("standing.html", pairing=pairing, standing=pairing.refit())

    return router
