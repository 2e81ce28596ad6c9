"""The JSON API."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, Form, Request, UploadFile
from pydantic import BaseModel

from seesay.checking import Verdict, Word
from seesay.checking.verdict import Label, Reason
from seesay.errors import InputError
from seesay.web.checks import Checks


class ClaimAnswer(BaseModel):
    """One sentence, line or tag of the text. `start` and `end` count Unicode code points."""

    text: str
    start: int
    end: int
    label: Label
    probabilities: dict[Label, float]
    checkable: bool


class VerdictAnswer(BaseModel):
    """What `seesay check --json` prints."""

    text: str
    label: Label
    probabilities: dict[Label, float]
    score: float
    cleaned: str
    reason: Reason | None
    suspect: Word | None
    words: list[Word]
    claims: list[ClaimAnswer]


class Unjudged(BaseModel):
    """A pair that could not be judged, and why."""

    error: str


class Refusal(BaseModel):
    detail: str


class Health(BaseModel):
    status: Literal["ok"]
    version: str
    model: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The form cannot be parsed",
        401: "The server needs a token: Authorization: Bearer TOKEN",
        403: "A foreign Host or Origin",
        408: "The upload stalled",
        413: "Over a limit of size",
        422: "A missing field, or a photo or sentence that cannot be used",
        503: "The queue is full: see Retry-After",
    }.items()
}


def routes(checks: Checks) -> APIRouter:
    router = APIRouter(prefix="/api", responses=_REFUSALS)
    health_answer = Health(status="ok", version=version("seesay"), model=checks.checker.fingerprint)

    @router.post("/check", response_model=VerdictAnswer)
    async def check(
        request: Request, photo: Annotated[UploadFile, File()], sentence: Annotated[str, Form()]
    ) -> dict[str, Any]:
        """Is this sentence true of this photo?"""
        form = await request.form()
        if any(len(form.getlist(name)) > 1 for name in ("photo", "sentence")):
            raise InputError("send one photo and one sentence, or use /api/check-many")
        [answer] = await checks.judge([photo], [sentence], _as_dicts)
        if "error" in answer:
            raise InputError(answer["error"])
        return answer

    @router.post("/check-many", response_model=list[VerdictAnswer | Unjudged])
    async def check_many(
        photo: Annotated[list[UploadFile], File()], sentence: Annotated[list[str], Form()]
    ) -> list[dict[str, Any]]:
        """An answer for each sentence, in order. Send one photo, or one for each sentence."""
        return await checks.judge(photo, sentence, _as_dicts)

    @router.get("/health")
    async def health() -> Health:
        """Answers once the model is loaded, however full the queue is."""
        return health_answer

    return router


def _as_dicts(verdicts: Iterator[Verdict | InputError]) -> list[dict[str, Any]]:
    return [v.to_dict() if isinstance(v, Verdict) else {"error": str(v)} for v in verdicts]
