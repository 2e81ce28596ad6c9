"""HTML and Markdown pages: each image with its alt text."""

import html
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, image

from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.locating import Found, Locator
from seesay.datasets.layouts.pair import UNREADABLE, Pair, PhotoRef, stamp_of, suffix_of
from seesay.datasets.tables import cell_text, open_text, read_text
from seesay.errors import InputError

_MARKDOWN = (".md", ".markdown", ".mdx")
PAGE_SUFFIXES = (".html", ".htm", ".xhtml", *_MARKDOWN)
MAX_PAGE_BYTES = 64 << 20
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
            self.feed(markup)
            self.close()
        except AssertionError as error:  # how html.parser refuses a malformed declaration
            raise InputError(f"the page's HTML cannot be read: {error}") from error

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
    parser.inline.ruler.at("image", image_with_markup)
    return parser


def _plain_text(tokens: Any) -> str:
    return "".join(
        " " if token.type.endswith("break") else _plain_text(token.children) or token.content
        for token in tokens or ()
    )


def _markdown_images(text: str) -> Iterator[Tag]:
    for block in _markdown().parse(text):
        line = block.map[0] + 1 if block.map else 1
        if block.type == "html_block":
            for tag in _HtmlImages(block.content).tags:
                yield tag._replace(line=line + tag.line - 1, column=0)
        for token in block.children or ():
            if token.type == "image":
                alt = _plain_text(token.children)
                yield Tag(str(token.attrs["src"]), alt, token.meta["markup"], line)
            elif token.type == "html_inline":
                yield from (
                    t._replace(line=line, column=0) for t in _HtmlImages(token.content).tags
                )
            line += token.type.endswith("break")


def _with_alt(markup: str, alt: str) -> str:
    """An image's tag with another alt, which stays text for a site generator too."""
    alt = re.sub(r"[\\`*_~|\[\]{}]", lambda mark: f"&#{ord(mark[0])};", html.escape(alt))
    alt = " ".join(alt.split())
    if image := _LABEL.fullmatch(markup):
        # A reference with no name of its own is known by its old label.
        return f"![{alt}]{image[1] if image[2] in ('', '[]') else image[2]}"
    markup = _ATTRIBUTE.sub(lambda found: "" if found[1].lower() == "alt" else found[0], markup)
    return re.sub(r"^<\w+", lambda name: f'{name[0]} alt="{alt}"', markup)


def page_images(path: Path) -> list[Tag]:
    if not stamp_of(path) or path.stat().st_size > MAX_PAGE_BYTES:
        raise InputError("the page is not a regular file of at most 64 MiB")
    text = read_text(path)
    return list(
        _markdown_images(text) if suffix_of(path.name) in _MARKDOWN else _HtmlImages(text).tags
    )


@dataclass
class Page:
    path: Path
    source: str
    site: Path  # where an address that starts with / is counted from
    locator: Locator

    def stamps(self) -> Iterator[object]:
        yield self.source, stamp_of(self.path)

    def pairs(self) -> Iterator[Pair]:
        return (pair for _, pair in self._tagged_pairs())

    def export(self, copy: Copy) -> None:
        """The page as it is, less the dropped images' tags, and with any new alts."""
        if (self.source, UNREADABLE) in copy.dropped:
            return
        changes: list[tuple[Tag, str | None]] = []
        for tag, pair in self._tagged_pairs():
            if not copy.keeps(pair):
                changes.append((tag, ""))
            elif copied := copy.add_photo(pair):
                is_moved = pair.photo and not Path(pair.photo.path).is_relative_to(copy.root)
                moved = quote("../" * self.source.count("/") + copied)
                changes.append((tag, tag.markup.replace(tag.address, moved) if is_moved else None))
            else:
                if pair.photo and suffix_of(pair.photo.path) == ".svg":
                    self._add_drawing(Path(pair.photo.path), copy)
                changes.append((tag, None))
            if alt := copy.new_caption(pair):
                changes[-1] = tag, _with_alt(changes[-1][1] or tag.markup, alt)
        if all(markup is None for _, markup in changes):
            copy.add_file(self.path)
            return
        with open_text(self.path) as file:
            text, encoding = file.read(), file.encoding
        changed = self._changed(text, changes).encode(encoding, "xmlcharrefreplace")
        copy.target(self.source).write_bytes(changed)

    @staticmethod
    def _add_drawing(path: Path, copy: Copy) -> None:
        if path.is_relative_to(copy.root):
            copy.add_file(path)

    def _changed(self, text: str, changes: list[tuple[Tag, str | None]]) -> str:
        line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]
        pieces, done = [], 0
        for tag, markup in changes:
            # The parsers see neither the kind of line end nor a quotation's leading >.
            lines = [re.escape(line.strip()) for line in tag.markup.split("\n")]
            start = max(done, line_starts[tag.line - 1] + tag.column)
            match = re.compile(r"[\s>]*".join(lines)).search(text, start)
            if match is None:
                raise InputError(f"{self.path}, line {tag.line}: cannot rewrite this image's tag")
            pieces += [text[done : match.start()], match[0] if markup is None else markup]
            done = match.end()
        return "".join(pieces) + text[done:]

    def _tagged_pairs(self) -> Iterator[tuple[Tag, Pair]]:
        previous, on_line = 0, 0
        for index, tag in enumerate(page_images(self.path)):
            previous, on_line = tag.line, on_line + 1 if tag.line == previous else 1
            place = f"{tag.line}#{on_line}" if on_line > 1 else str(tag.line)
            if tag.address.startswith("data:"):
                name = f"{self.source}#{place}"
                found = Found(PhotoRef("page", str(self.path), stamp_of(self.path) or "", index))
            else:
                name, found = self._find(tag.address)
            text = None if tag.alt is None else cell_text(" ".join(tag.alt.split()))
            yield tag, Pair(self.source, place, name, text, *found, is_decorative=tag.alt == "")

    def _find(self, address: str) -> tuple[str, Found]:
        if re.match(r"//|\w\w+://", address):
            return address, self.locator.find(address.replace("file:", "local:"), str(self.site))
        name = unquote(re.split("[?#]", address)[0]).replace("\\", "/")
        if name.startswith("/"):
            others = tuple(str(self.site / folder) for folder in ("static", "public"))
            return name, self.locator.find(name.lstrip("/"), str(self.site), others)
        return name, self.locator.find(name, os.fspath(self.path.parent))
