"""The image tags in HTML and Markdown."""

import html
import re
from collections.abc import Iterator
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, NamedTuple

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, image

from seesay.datasets.filenames import suffix_of
from seesay.datasets.tables.text import TextFile
from seesay.errors import InputError
from seesay.files import stamp_of

_MARKDOWN = (".md", ".markdown", ".mdx")
PAGE_SUFFIXES = (".html", ".htm", ".xhtml", *_MARKDOWN)
MAX_HTML_BYTES = 64 << 20
MAX_MARKDOWN_BYTES = 8 << 20  # its parser takes far more time and memory
_ATTRIBUTE = re.compile(r"""([^\s=/<>"']+)(\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
_LABEL = regex.compile(r"!(\[(?:\\.|[^][\\]|(?1))*+\])(.*)", regex.DOTALL)


class Tag(NamedTuple):
    """An image as written (`markup`), which starts at or after `line` (from 1) and `column`."""

    address: str
    alt: str | None
    markup: str
    line: int
    column: int = 0


class _HtmlImages(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.tags: list[Tag] = []
        self._base = ""
        try:
            # No close(): it reads on past what was left open, in quadratic time.
            self.feed(markup)
        except (AssertionError, ValueError) as error:  # a malformed declaration or &#number;
            raise InputError(f"the page's HTML cannot be read: {error}") from error
        if "<img" in self.rawdata.lower():
            raise InputError(f"{self.rawdata[:40]!r} is never closed, and hides the page's images")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in reversed(attrs)}
        if tag == "base" and ":" not in given.get("href", ":"):
            self._base = "".join(given["href"].rpartition("/")[:2])
        if tag != "img" and (tag, given.get("type")) != ("input", "image"):
            return
        # A lazily loaded image has only a stand-in as its src.
        address = given.get("data-src") or given.get("src") or ""
        address = address.strip() or "".join(given.get("srcset", "").split()[:1]).rstrip(",")
        if address and not re.match(r"/|\w+:", address):
            address = self._base + address
        is_hidden = given.get("aria-hidden") == "true" or given.get("role") in (
            "presentation",
            "none",
        )
        alt = given.get("alt", given.get("aria-label", "" if is_hidden else None))
        self.tags.append(Tag(address, alt, self.get_starttag_text() or "", *self.getpos()))


@cache
def _markdown() -> MarkdownIt:
    def image_with_markup(state: StateInline, silent: bool) -> bool:
        start = state.pos
        is_image = image(state, silent)
        if is_image and not silent:
            state.tokens[-1].meta["markup"] = state.src[start : state.pos]
        return is_image

    parser = MarkdownIt("commonmark")
    parser.core.ruler.disable("inline")  # run only on the blocks that may hold an image
    parser.inline.ruler.at("image", image_with_markup)
    return parser


def _plain_text(tokens: Any) -> str:
    return "".join(
        " " if token.type.endswith("break") else _plain_text(token.children) or token.content
        for token in tokens or ()
    )


def _markdown_images(text: str) -> Iterator[Tag]:
    parser, references = _markdown(), dict[str, Any]()
    for block in parser.parse(text, references):
        line = block.map[0] + 1 if block.map else 1
        if block.type == "html_block":
            for tag in _HtmlImages(block.content).tags:
                yield tag._replace(line=line + tag.line - 1, column=0)
        if block.type != "inline" or not re.search(r"!\[|<", block.content):
            continue
        for token in parser.inline.parse(block.content, parser, references, []):
            if token.type == "image":
                alt = _plain_text(token.children)
                yield Tag(str(token.attrs["src"]), alt, token.meta["markup"], line)
            elif token.type == "html_inline":
                yield from (
                    t._replace(line=line, column=0) for t in _HtmlImages(token.content).tags
                )
            line += token.type.endswith("break")


def with_alt(markup: str, alt: str) -> str:
    """An image's tag with another alt, which stays text for a site generator too."""
    alt = re.sub(r"[\\`*_~|\[\]{}]", lambda mark: f"&#{ord(mark[0])};", html.escape(alt))
    alt = " ".join(alt.split())
    if image := _LABEL.fullmatch(markup):
        # A reference with no name of its own is known by its old label.
        return f"![{alt}]{image[1] if image[2] in ('', '[]') else image[2]}"
    markup = _ATTRIBUTE.sub(lambda found: "" if found[1].lower() == "alt" else found[0], markup)
    return re.sub(r"^<\w+", lambda name: f'{name[0]} alt="{alt}"', markup)


def page_images(path: Path, encoding: str | None = None) -> list[Tag]:
    limit = MAX_MARKDOWN_BYTES if suffix_of(path.name) in _MARKDOWN else MAX_HTML_BYTES
    if not stamp_of(path) or path.stat().st_size > limit:
        raise InputError(f"the page is not a regular file of at most {limit >> 20} MiB")
    with TextFile.of(path, encoding).open(newline=None) as file:
        text = file.read()
    return list(
        _markdown_images(text) if suffix_of(path.name) in _MARKDOWN else _HtmlImages(text).tags
    )
