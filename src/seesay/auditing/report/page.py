"""report.html: one file that needs no network and runs no script but its own."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from seesay.auditing.engines.decoding import Decoders
from seesay.auditing.engines.judging import HEAT_SIDE
from seesay.auditing.findings import FINDINGS, TEXT_FAULTS
from seesay.auditing.store.decisions import Key
from seesay.auditing.store.folder import AuditRecord, Summary
from seesay.auditing.store.results import Result, photo_of, pick_results
from seesay.auditing.store.survey import Survey
from seesay.auditing.store.verdict_cache import VerdictCache
from seesay.auditing.trimming import false_claims
from seesay.datasets.layouts import PhotoReader
from seesay.display.cards import Card, marked_text, templates, to_base64
from seesay.display.thumbnails import Thumbnail, heat_png
from seesay.files import replacing


def write_report(
    summary: Summary, found: Survey, record: AuditRecord, cache: VerdictCache, decoders: Decoders
) -> None:
    results = pick_results(summary.folder, found.shown)
    repaired = [r["repair_row"] for r in results.values() if r["repair_row"] is not None]
    results |= pick_results(summary.folder, repaired)
    reader = PhotoReader()
    keys = {row: Key.of(results[row], reader) for row in sorted(results)}
    cards, photos = [], _thumbnails(results.values(), keys, cache, decoders)
    for result in map(results.__getitem__, found.shown):
        finding = FINDINGS.get(result["finding"])
        text = marked_text(result, false_claims(result))
        card = Card(result, text, finding, photos.get(result["row"]))
        card.review_link = f"/review?row={keys[result['row']].digest}"
        score = result["label"] and cache.score(result["text"], bytes.fromhex(result["photo_hash"]))
        if score and score.heat:
            square = np.frombuffer(score.heat, np.uint8).reshape(HEAT_SIDE, HEAT_SIDE)
            card.heat = heat_png(square / 255)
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
        findings=list(FINDINGS),
        name=name,
        model=record.model,
        script=script,
        script_hash=to_base64(hashlib.sha256(script.encode()).digest()),
    )
    with replacing(summary.report) as partial, partial.open("wb") as file:
        file.writelines(part.encode(errors="replace") for part in parts)


def _thumbnails(
    results: Iterable[Result], keys: dict[int, Key], cache: VerdictCache, decoders: Decoders
) -> dict[int, Thumbnail]:
    """By row. Those that the cache did not keep are made now."""
    found, lacking = {}, {}
    for result in results:
        content_hash, photo = keys[result["row"]].photo, photo_of(result)
        is_untried = not result["text"] or (
            result["finding"] in TEXT_FAULTS and not result["error"]
        )
        if content_hash.isalnum() and (kept := cache.thumbnail(bytes.fromhex(content_hash))):
            found[result["row"]] = kept
        elif photo and (result["label"] or is_untried):  # else it may be what hung
            lacking[result["row"]] = photo
    made = {}
    for photo, decoded in decoders.map(sorted(set(lacking.values())), lambda photo: photo):
        if decoded.content_hash and decoded.thumbnail:
            cache.keep_thumbnail(decoded.content_hash, decoded.thumbnail)
            made[photo] = decoded.thumbnail
    return found | {row: made[photo] for row, photo in lacking.items() if photo in made}
