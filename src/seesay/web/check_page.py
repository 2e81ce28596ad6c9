"""The Check page: a photo, some sentences, and where each word was looked for."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, File, Form, Response, UploadFile

from seesay.checking import Verdict, Word
from seesay.checking.verdict import REASONS
from seesay.display.thumbnails import heat_png, preview
from seesay.errors import InputError
from seesay.web.checks import Checks, read_upload
from seesay.web.guards import MAX_UPLOAD_BYTES
from seesay.web.rendering import render


def routes(checks: Checks) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    def page() -> Response:
        return render("check.html", most_bytes=MAX_UPLOAD_BYTES)

    @router.post("/check/photo")
    async def upright_photo(photo: Annotated[UploadFile, File()]) -> Response:
        """A browser cannot show every format that can be checked."""
        picture = await checks.in_turn(lambda: preview(read_upload(photo), 1200))
        return Response(picture.jpeg, media_type="image/jpeg")

    @router.post("/check/verdicts")
    async def verdicts(
        photo: Annotated[UploadFile, File()], sentence: Annotated[list[str], Form()]
    ) -> Response:
        def show(answers: Iterator[Verdict | InputError]) -> Response:
            judged = zip(sentence, answers, strict=True)
            return render("verdicts.html", answers=judged, pieces=_pieces, reasons=REASONS)

        return await checks.judge([photo], sentence, show)

    return router


def _pieces(verdict: Verdict) -> Iterator[tuple[str, Word | None, bytes]]:
    """The whole text, cut into its words, each with its heat, and what lies between them."""
    done = 0
    for word in verdict.words:
        yield verdict.text[done : word.start], None, b""
        yield word.text, word, heat_png(verdict.heatmap(word, size=(28, 28)))
        done = word.end
    yield verdict.text[done:], None, b""
