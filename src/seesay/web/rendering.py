"""Pages and pictures. The templates build on those of the audit's report."""

import io
from functools import cache
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from seesay.auditing.engines.decoding import Thumbnail
from seesay.display.cards import templates
from seesay.photos import Photo, PhotoFile, open_photo


@cache
def _environment() -> Environment:
    loaders = [PackageLoader("seesay.web"), PackageLoader("seesay.display")]
    return templates().overlay(loader=ChoiceLoader(loaders))


def render(template: str, **values: Any) -> HTMLResponse:
    page = _environment().get_template(template).render(values)
    return HTMLResponse(page.encode(errors="replace"))


def preview(photo: Photo | PhotoFile, side: int) -> Thumbnail:
    """An upright JPEG of what the model sees. A file's own bytes are never sent."""
    image, jpeg = open_photo(photo, at_least=side), io.BytesIO()
    image.thumbnail((side, side))
    image.save(jpeg, "JPEG", quality=85)
    return Thumbnail(jpeg.getvalue(), *image.size)
