"""report.html: one file that needs no network and runs no script but its own."""

import base64
import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from seesay.auditing.decoding import Decoders, Thumbnail
from seesay.auditing.findings import FINDINGS
from seesay.auditing.folder import Record, Summary
from seesay.auditing.ledger import Ledger
from seesay.auditing.results import Result, photo_of, pick_results
from seesay.auditing.survey import Survey
from seesay.encoders.siglip import GRID
from seesay.files import replacing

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
        loader=PackageLoader("seesay.auditing"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"base64": _base64, "thousands": "{:,}".format}
    environment.globals["FINDINGS"] = FINDINGS
    return environment


def write_report(
    summary: Summary, found: Survey, record: Record, ledger: Ledger, decoders: Decoders
) -> None:
    results = pick_results(summary.folder, found.shown)
    repaired = [r["repair_row"] for r in results.values() if r["repair_row"] is not None]
    results |= pick_results(summary.folder, repaired)
    photos = _thumbnails(results.values(), ledger, decoders)
    cards = []
    for result in map(results.__getitem__, found.shown):
        card = Card(result, marked_text(result), photos.get(result["row"]))
        score = result["label"] and ledger.score(
            result["text"], bytes.fromhex(result["photo_hash"])
        )
        if score and score.heat:
            card.heat = heat_png(np.frombuffer(score.heat, np.uint8).reshape(GRID, GRID) / 255)
        if (partner := result["repair_row"]) is not None:
            card.partner, card.partner_photo = results[partner], photos.get(partner)
        cards.append(card)
    script = templates().get_template("report.js").render()
    page = templates().get_template("report.html")
    name = Path(record.data[0]).name + (" and more" if record.data[1:] else "")
    parts = page.generate(
        summary=summary,
        histogram=found.histogram,
        tallest=int(sum(found.histogram.values(), np.zeros(1)).max()),
        cards=cards,
        name=name,
        model=record.model,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )
    with replacing(summary.report) as partial, partial.open("wb") as file:
        file.writelines(part.encode(errors="replace") for part in parts)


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


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _thumbnails(
    results: Iterable[Result], ledger: Ledger, decoders: Decoders
) -> dict[int, Thumbnail]:
    """By row. Those that the ledger did not keep are made now."""
    found, lacking = {}, {}
    for result in results:
        content_hash, photo = result["photo_hash"], photo_of(result)
        if content_hash and (kept := ledger.thumbnail(bytes.fromhex(content_hash))):
            found[result["row"]] = kept
        elif photo and (result["label"] or not result["text"]):  # else it may be what hung
            lacking[result["row"]] = photo
    made = {}
    for photo, decoded in decoders.map(sorted(set(lacking.values())), lambda photo: photo):
        if decoded.content_hash and decoded.thumbnail:
            ledger.keep_thumbnail(decoded.content_hash, decoded.thumbnail)
            made[photo] = decoded.thumbnail
    return found | {row: made[photo] for row, photo in lacking.items() if photo in made}
