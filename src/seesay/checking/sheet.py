"""One picture that shows, for each word of some verdicts, where it was looked for."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

from seesay.checking.heatmaps import overlay
from seesay.checking.verdict import Verdict, Word

MAX_WORDS = 60
_TILE, _GAP, _LINE, _COLUMNS = 280, 10, 28, 5
_INK, _ALARM = "#1c1c1c", "#b3261e"


def draw_sheet(photo: Image.Image, verdicts: Sequence[Verdict]) -> Image.Image:
    """A titled block of tiles for each verdict; of a long text, the least supported words."""
    scale = _TILE / max(photo.size)
    tile = photo.resize((max(1, round(photo.width * scale)), max(1, round(photo.height * scale))))
    blocks = [_draw_block(tile, verdict) for verdict in verdicts]
    size = max(block.width for block in blocks), sum(block.height for block in blocks)
    sheet, top = Image.new("RGB", size, "white"), 0
    for block in blocks:
        sheet.paste(block, (0, top))
        top += block.height
    return ImageOps.expand(sheet, (_GAP, _GAP, 0, 0), "white")


def _draw_block(tile: Image.Image, verdict: Verdict) -> Image.Image:
    weakest = sorted(verdict.words, key=lambda word: word.support)[:MAX_WORDS]
    words: list[Word] = sorted(weakest, key=lambda word: word.start)
    width, height = max(tile.width, _TILE * 2 // 3) + _GAP, tile.height + _LINE + _GAP
    rows = math.ceil(len(words) / _COLUMNS)
    block = Image.new("RGB", (width * min(len(words), _COLUMNS), _LINE + height * rows), "white")
    pen = ImageDraw.Draw(block)
    pen.font = ImageFont.load_default(18)
    title = f"{verdict.label} ({verdict.probabilities[verdict.label]:.2f})"
    pen.text((0, 0), f"{title}: {' '.join(verdict.text.split())[:200]}", _INK)
    for index, word in enumerate(words):
        left, top = index % _COLUMNS * width, _LINE + index // _COLUMNS * height
        block.paste(overlay(tile, verdict.heatmap(word, size=tile.size)), (left, top))
        note, ink = ("  suspect", _ALARM) if word == verdict.suspect else ("", _INK)
        pen.text((left, top + tile.height + 3), f"{word.text[:16]}  {word.support:.2f}{note}", ink)
    return block
