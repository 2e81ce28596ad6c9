"""How a row is shown, in the report and on the web pages alike."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from seesay.display.thumbnails import Thumbnail

Result = Mapping[str, Any]  # a row of an audit's results
_SHOWN_CHARACTERS = 400


class Stretch(NamedTuple):
    """A false claim, or the text between two, as (text, whether it is a suspect word)."""

    pieces: list[tuple[str, bool]]
    is_false: bool


@dataclass
class Card:
    """One row as the `card` macro shows it."""

    result: Result
    text: list[Stretch]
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


def marked_text(result: Result, false: Sequence[Any], *, whole: bool = False) -> list[Stretch]:
    """`false` has claims of the row. Unless it is wanted `whole`, a long text is cut down to what
    surrounds its first fault.
    """
    text = result["text"] or result.get("unread_text") or ""
    claims = [(claim.start, claim.end) for claim in false]
    words = [(result["suspect_start"], result["suspect_end"])]
    words += [(claim.suspect_start, claim.suspect_end) for claim in false]
    words = [word for word in words if word[0] is not None]
    centre, most = (words + claims + [(0, 0)])[0][0], len(text) if whole else _SHOWN_CHARACTERS
    first, last = max(centre - most, 0), min(centre + most, len(text))
    cuts = {first, last, *(at for span in claims + words for at in span if first < at < last)}

    def within(spans: list[tuple[int, int]], at: int) -> tuple[int, int] | None:
        return next((span for span in spans if span[0] <= at < span[1]), None)

    stretches = [
        Stretch([(text[a:b], bool(within(words, a))) for a, b in spans], claim is not None)
        for claim, spans in groupby(pairwise(sorted(cuts)), lambda span: within(claims, span[0]))
    ]
    gap = [Stretch([("…", False)], False)]
    return gap * (first > 0) + stretches + gap * (last < len(text))


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
