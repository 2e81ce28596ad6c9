"""How a row is shown, in the report and on the web pages alike."""

import base64
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from seesay.auditing.store.results import Result
from seesay.display.thumbnails import Thumbnail

_SHOWN_CHARACTERS = 400


@dataclass
class Card:
    """One row as the `card` macro shows it. `text` is before, within and after the suspect."""

    result: Result
    text: tuple[str, str, str]
    finding: str | None  # what the row's finding means
    photo: Thumbnail | None = None
    heat: bytes | None = None
    partner: Result | None = None
    partner_photo: Thumbnail | None = None


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("seesay.display"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"base64": to_base64, "thousands": "{:,}".format}
    return environment


def marked_text(result: Result) -> tuple[str, str, str]:
    """A long text is cut down to what surrounds its suspect word."""
    text, start, end = (
        result["text"] or "",
        result["suspect_start"] or 0,
        result["suspect_end"] or 0,
    )
    before, word, after = text[:start], text[start:end][:_SHOWN_CHARACTERS], text[end:]
    if len(before) > _SHOWN_CHARACTERS:
        before = "…" + before[-_SHOWN_CHARACTERS:]
    return before, word, after[:_SHOWN_CHARACTERS] + "…" * (len(after) > _SHOWN_CHARACTERS)


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
