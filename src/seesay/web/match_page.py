"""The Match page: pair the items that teach the matcher most, and watch it improve."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from seesay.display.thumbnails import preview
from seesay.linking.by_hand import Pairing, Side
from seesay.web.rendering import render

Row = Annotated[int, Form()]


def routes(pairing: Pairing) -> APIRouter:
    router = APIRouter(prefix="/match")

    @router.get("")
    def page() -> Response:
        return render("match.html", pairing=pairing, question=pairing.question(), start=0)

    @router.get("/question")
    def question(search: str = "", start: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> Response:
        return render("question.html", question=pairing.question(search, start=start), start=start)

    @router.get("/photo/{side}/{row}")
    def photo(side: Side, row: int) -> Response:
        return Response(preview(pairing.photo(side, row), 640).jpeg, media_type="image/jpeg")

    @router.post("/pair")
    def pair(left: Row, right: Row) -> Response:
        pairing.pair(left, right)
        return question()

    @router.post("/skip")
    def skip(left: Row) -> Response:
        pairing.skip(left)
        return question()

    @router.post("/undo")
    def undo() -> Response:
        pairing.undo()
        return question()

    @router.post("/refit")
    def refit() -> Response:
        return render("progress.html", progress=pairing.refit())

    return router
