"""The server's parts, put together."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from seesay.auditing.review.session import Review
from seesay.checking import Checker
from seesay.errors import InputError, SeesayError
from seesay.linking.by_hand import Pairing
from seesay.web import api, check_page, guards, match_page, review_page
from seesay.web.checks import Checks
from seesay.web.rendering import refusal, render, static_file


def create_app(
    checker: Checker,
    *,
    review: Review | None = None,
    pairing: Pairing | None = None,
    access: guards.Access | None = None,
) -> FastAPI:
    """The ASGI app. By default it answers only to this machine's own names."""
    app = FastAPI(
        title="seesay",
        summary="Is this sentence true of this photo?",
        version=version("seesay"),
        docs_url=None,  # both of these pages load their scripts from the web
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={
            RequestValidationError: _invalid,
            SeesayError: _failed,
            OSError: _failed,
        },
    )
    checks = Checks(checker)
    app.include_router(api.routes(checks))
    for pages in (
        check_page.routes(checks),
        review_page.routes(review) if review else _closed("Review"),
        match_page.routes(pairing) if pairing else _closed("Match"),
    ):
        app.include_router(pages, include_in_schema=False)
    app.get("/static/{name}", include_in_schema=False)(static_file)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=guards.MAX_UPLOAD_BYTES)
    app.add_middleware(guards.Guard, access=access or guards.Access())  # the last added runs first
    return app


def _closed(page: str) -> APIRouter:
    """In place of a page that the server was started with nothing for."""
    router = APIRouter(prefix=f"/{page.lower()}")
    router.get("")(lambda: render("closed.html", page=page))
    return router


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    return refusal(422, f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}")


async def _failed(_: Request, error: Exception) -> Response:
    """What is not the request's fault, such as a full disk, may pass."""
    return refusal(422 if isinstance(error, InputError) else 503, str(error))
