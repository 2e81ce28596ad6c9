"""How a row is shown, in the report and on the web pages alike."""

import base64
import io
from dataclasses import dataclass
from functools import cache

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from seesay.auditing.engines.decoding import Thumbnail
from seesay.auditing.findings import FINDINGS
from seesay.auditing.store.results import Result

_SHOWN_CHARACTERS = 400
_GLOW = 0.75  # the heatmap's opacity where it is hottest


@dataclass
class Card:
    """One row as the `card` macro shows it. `text` is before, within and after the suspect."""

    result: Result
    text: tuple[str, str, str]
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
    environment.globals["FINDINGS"] = FINDINGS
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


def heat_png(heat: np.ndarray) -> bytes:
    """A glow that is clear where there is no heat; the browser stretches it over the photo."""
    glow = np.zeros((*heat.shape, 4), np.uint8)
    glow[..., 0], glow[..., 1], glow[..., 3] = 255, 90 + 130 * heat, 255 * _GLOW * heat**0.8
    png = io.BytesIO()
    Image.fromarray(glow).save(png, "PNG")
    return png.getvalue()


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
