"""Changing an image where it is written, and nothing else of its page."""

import html
import re
from collections.abc import Iterable
from typing import NamedTuple

import regex

from seesay.datasets.webpages import jsx
from seesay.datasets.webpages.elements import PageImage

_HTML_ATTRIBUTE = regex.compile(r"""([^\s=/<>"']+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
_LABEL = regex.compile(r"!(\[(?:\\.|`[^`]*+`|[^][\\]|(?1))*+\])(\[\]|(?![\[(]))?", regex.DOTALL)
_TAG_NAME = re.compile(r"<[^\s/>]+")
_HAS_NO_CONTENT = ("img", "area", "input")


class Edit(NamedTuple):
    """`new` takes the place of the page's text from `start` to `end`."""

    start: int
    end: int
    new: str = ""


def applied(text: str, edits: Iterable[Edit]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[done:start], new]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def removal(image: PageImage, text: str) -> Edit:
    """Of the whole element."""
    start, markup = image.written.start, image.written.markup
    end, depth = start + len(markup), 1
    if image.tag not in _HAS_NO_CONTENT and not markup.endswith("/>"):
        tags = re.compile(rf"<(/?){re.escape(image.tag)}(?=[\s>])[^<>]*(?<!/)>", re.IGNORECASE)
        for tag in tags.finditer(text, end):
            if not (depth := depth + (-1 if tag[1] else 1)):
                return Edit(start, tag.end())
    return Edit(start, end)


def readdressing(image: PageImage, old: str, new: str) -> list[Edit]:
    start, whole = image.written.start, rf"(?<![^\s\"'=(<,]){re.escape(old)}(?![^\s\"')>,])"
    found = re.finditer(whole, image.written.markup)
    return [Edit(start + address.start(), start + address.end(), new) for address in found]


def renaming(image: PageImage, name: str) -> list[Edit]:
    """The new name stays text for a site generator too."""
    name = re.sub(r"[\\`*_~|\[\]{}]", lambda mark: f"&#{ord(mark[0])};", html.escape(name))
    name, start, markup = " ".join(name.split()), image.written.start, image.written.markup
    if image.written.syntax == "markdown":
        label = _LABEL.match(markup)
        if label is None:
            return []
        # A reference with no name of its own is known by its old label.
        reference = "" if label[2] is None else label[1]
        return [Edit(start, start + label.end(), f"![{name}]{reference}")]
    has_alt = image.tag in _HAS_NO_CONTENT and image.name.given_by != "aria-label"
    wanted, after_name = "alt" if has_alt else "aria-label", len(_TAG_NAME.findall(markup)[0])
    pattern = jsx.ATTRIBUTE if image.written.syntax == "jsx" else _HTML_ATTRIBUTE
    spans = {
        (found[1] or "").lower(): (start + found.start(), start + found.end())
        for found in reversed(list(pattern.finditer(markup, after_name)))
    }
    new, place = f'{wanted}="{name}"', start + after_name
    edits = [Edit(*spans[wanted], new) if wanted in spans else Edit(place, place, f" {new}")]
    if image.name.given_by == "aria-labelledby":  # these would overrule it
        overruling = {"aria-labelledby", "aria-label"} - {wanted}
        edits += [Edit(*spans[attribute]) for attribute in overruling & spans.keys()]
    return edits
