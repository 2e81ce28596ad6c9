"""HTML whose images remember where they were written.

The HTML5 parser keeps no positions. So whatever looks like an image's tag gets a numbered
attribute first, and the parser decides which of them are elements.
"""

import re
from collections import Counter
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from seesay.errors import InputError

MARK = "data-seesay"
MAX_DEPTH = 5000  # the parser's time grows with its square; browsers stop at 512
Syntax = Literal["html", "jsx", "markdown"]

_MAY_BE_IMAGE = re.compile(
    r"""<(?: (?:img|image|area|input)(?=[\s/>])
           | [a-z][\w:-]*+
             (?=(?:"[^"]*+"|'[^']*+'|[^<>"'r]++|r(?!ole\s*=))*+role\s*=\s*["']?\s*im)
         )""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_ANY_MARK = re.compile(rf" {MARK}=\d+ ")
_START_TAG = re.compile(
    r"""<[^\s/>]+(?:[\s/]|[^\s/>][^\s/>=]*+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]*))?)*+>?""", re.ASCII
)
_ANY_TAG = re.compile(
    r"<script\b.*?(?:</script|\Z)|<!--.*?(?:-->|\Z)|<(/?)([a-z][\w-]*+)[^<>]*+>",
    re.IGNORECASE | re.DOTALL,
)
_CLOSES_ITSELF = re.compile(
    "a|area|br|col|d[dt]|embed|hr|image|img|input|li|link|meta|option|p|source|t[dhr]|track|wbr"
)


class Written(NamedTuple):
    """`start` indexes the page's text. The image begins at `piece[at]`."""

    start: int
    syntax: Syntax
    piece: str
    at: int = 0

    @property
    def markup(self) -> str:
        """An HTML element's start tag, or all of any other image."""
        tag = _START_TAG.match(self.piece, self.at) if self.syntax == "html" else None
        return tag[0] if tag else self.piece


class Document:
    def __init__(self) -> None:
        self.written: list[Written] = []
        self._pieces: list[str] = []

    def add(self, html: str) -> None:
        """HTML that holds no image."""
        self._pieces.append(html)

    def add_html(self, html: str, start: int) -> None:
        """HTML as it stands in the page, from `start` on."""

        def marked(tag: re.Match[str]) -> str:
            return tag[0] + self._mark(Written(start + tag.start(), "html", html, tag.start()))

        self.add(_MAY_BE_IMAGE.sub(marked, html))

    def add_element(self, name: str, attributes: str, written: Written) -> None:
        """The start tag that stands for something written in another syntax."""
        self.add(f"<{name}{self._mark(written)}{attributes}>")

    def parse(self) -> LexborHTMLParser:
        html = "".join(self._pieces)
        if html.count("<") > 2 * MAX_DEPTH:
            _check_depth(html)
        return LexborHTMLParser(html)

    def where(self, node: LexborNode) -> Written | None:
        number = node.attributes.get(MARK) or ""
        is_ours = number.isdecimal() and len(number) < 10 and int(number) < len(self.written)
        return self.written[int(number)] if is_ours else None

    def _mark(self, written: Written) -> str:
        self.written.append(written)
        return f" {MARK}={len(self.written) - 1} "


def unmarked(text: str) -> str:
    """An alt may itself speak of an `<img>`."""
    return _ANY_MARK.sub("", text) if MARK in text else text


def attributes_of(node: LexborNode) -> dict[str, str]:
    return {name: unmarked(value or "") for name, value in node.attributes.items()}


def _check_depth(html: str) -> None:
    """Roughly, but in linear time."""
    unclosed, counts = list[str](), Counter[str]()
    for tag in _ANY_TAG.finditer(html):
        name = (tag[2] or "").lower()
        is_empty = tag[0].endswith("/>") and (counts["svg"] or counts["math"])
        if tag[1]:
            while counts[name]:
                counts[closed := unclosed.pop()] -= 1
                if closed == name:
                    break
        elif name and not is_empty and not _CLOSES_ITSELF.fullmatch(name):
            unclosed.append(name)
            counts[name] += 1
            if len(unclosed) > MAX_DEPTH:
                raise InputError(f"the page's elements are nested over {MAX_DEPTH:,} deep")
