"""Pages, static files and refusals. The templates build on those of the audit's report."""

from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from seesay.display.cards import templates
from seesay.web.actions import seen

# Not left to `mimetypes`: some Windows registries call scripts plain text, which no browser runs.
_MEDIA_TYPES = {"js": "text/javascript", "css": "text/css"}


@cache
def _environment() -> Environment:
    loaders = [PackageLoader("seesay.web"), PackageLoader("seesay.display")]
    environment = templates().overlay(loader=ChoiceLoader(loaders))
    environment.globals = {**environment.globals, "seen": seen, "query": _query}
    return environment


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    page = _environment().get_template(template).render({"alert": None} | values)
    return HTMLResponse(page.encode(errors="replace"), status)


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


def is_navigation(request: Request) -> bool:
    """Whether a person will see the answer as it is."""
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")


def static_file(name: str) -> Response:
    media_type = _MEDIA_TYPES.get(name.rpartition(".")[2])
    for file in files("seesay.web").joinpath("static").iterdir():
        if file.name == name and media_type:
            return Response(file.read_bytes(), media_type=media_type)
    raise HTTPException(404)


def _query(**values: object) -> str:
    return "?" + urlencode({name: value for name, value in values.items() if value})
