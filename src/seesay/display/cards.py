"""How a row is shown, in the report and on the web pages alike."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from seesay.display.thumbnails import Thumbnail

Result = Mapping[str, Any]  # a row of an audit's results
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
    review_link: str | None = None  # the row's address, below that of the server


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("seesay.display"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"base64": to_base64, "thousands": "{:,}".format, "kinds": kinds_of}
    return environment


def kinds_of(result: Result) -> list[str]:
    """All that a row can be filtered by: its label, its finding, "error" and "repair"."""
    has_repair = result["repair_row"] is not None
    kinds = result["label"], result["finding"], result["error"] and "error", has_repair and "repair"
    return [kind for kind in kinds if kind]


def marked_text(result: Result, *, whole: bool = False) -> tuple[str, str, str]:
    """Unless it is wanted `whole`, a long text is cut down to what surrounds its suspect word."""
    text = result["text"] or result.get("unread_text") or ""
    start, end = result["suspect_start"] or 0, result["suspect_end"] or 0
    most = len(text) if whole else _SHOWN_CHARACTERS
    before, word, after = text[:start], text[start:end][:most], text[end:]
    if len(before) > most:
        before = "…" + before[-most:]
    return before, word, after[:most] + "…" * (len(after) > most)


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
