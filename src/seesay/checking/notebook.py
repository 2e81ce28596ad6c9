"""A verdict as Jupyter shows it: the photo, and the text with its doubted parts marked."""

from base64 import b64encode
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seesay.checking.verdict import Claim, Verdict

# Translucent, to read on a light or a dark theme.
_TINTS = {"supported": "#2e9e5040", "unclear": "#e0a00050", "contradicted": "#e5393550"}
_SHOWN = 224  # pixels along the photo's longer side


def to_html(verdict: "Verdict", note: str) -> str:
    pieces, position = [], 0
    for claim in verdict.claims:
        pieces += [escape(verdict.text[position : claim.start]), _marked(verdict, claim)]
        position = claim.end
    text = "".join(pieces) + escape(verdict.text[position:])
    label = f"{verdict.label} {verdict.probabilities[verdict.label]:.2f}"
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="display:flex;gap:1em;align-items:start">'
        f'{_photo(verdict)}<div><b style="background:{_TINTS[verdict.label]};padding:0 .4em">'
        f'{label}</b> {note}<p style="white-space:pre-wrap">{text}</p></div></div>'
    )


def _photo(verdict: "Verdict") -> str:
    if not verdict.thumbnail:
        return ""
    width, height = (round(side * _SHOWN / max(verdict.photo_size)) for side in verdict.photo_size)
    source = f"data:image/jpeg;base64,{b64encode(verdict.thumbnail).decode()}"
    return f'<img alt="The photo" src="{source}" style="width:{width}px;height:{height}px">'


def _marked(verdict: "Verdict", claim: "Claim") -> str:
    text, word = verdict.text, verdict.suspect
    inner = escape(claim.text)
    if word and claim.start <= word.start < claim.end:
        before, after = escape(text[claim.start : word.start]), escape(text[word.end : claim.end])
        inner = f"{before}<mark><b>{escape(word.text)}</b></mark>{after}"
    if claim.label == "supported" or verdict.reason or not claim.checkable:
        return inner
    return f'<span title="{claim.label}" style="background:{_TINTS[claim.label]}">{inner}</span>'
