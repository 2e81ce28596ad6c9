"""The pages' templates build on those of the audit's report."""

from functools import cache
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from seesay.display.cards import templates


@cache
def _environment() -> Environment:
    loaders = [PackageLoader("seesay.web"), PackageLoader("seesay.display")]
    return templates().overlay(loader=ChoiceLoader(loaders))


def render(template: str, **values: Any) -> HTMLResponse:
    page = _environment().get_template(template).render(values)
    return HTMLResponse(page.encode(errors="replace"))
