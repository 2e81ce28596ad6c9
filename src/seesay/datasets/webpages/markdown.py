"""Markdown and MDX, as the HTML that bears on their images.

CommonMark's parser does the reading. What the site generators add to CommonMark is first masked,
character for character, so that every position stays true.
"""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark
import regex

from seesay.datasets.webpages import jsx
from seesay.datasets.webpages.document import Document, Written

_OPTIONS = (
    pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    | pyromark.Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
)
_TAG_START, _TAG_REST, _SPACE = "\ue000\ue001\ue002"  # for private use, so Markdown ignores them
_MASKED_TAG = re.compile(f"{_TAG_START}{_TAG_REST}*")
# MkDocs indents an admonition's or a tab's content by four, as a list does its item's.
_ADMONITION = re.compile(r"^([ \t]*)(?:!!!|\?\?\?|===)[ +!].", re.MULTILINE)
_LIQUID_ADDRESS = re.compile(r"(?<=\]\()[^()\s{}\[]*+(?:\{\{[^{}\n]*\}\}[^()\s{}\[]*+)+")
_LIQUID_SAMPLE = re.compile(
    r"\{%-?\s*(highlight|comment)\b(?:(?!\{%-?\s*(?:end)?\1).)*+\{%-?\s*end\1", re.DOTALL
)
_INDENT = re.compile(r"(\r?\n)([ \t]+)")
_JSX_SIGN = re.compile(r"""<\w+\s[^<>]*=\{(?!\{\s*[\w.]+\s*\}\})|^import \w+ from ["']""", re.M)
_ATTRIBUTE_LIST = re.compile(r"\{:?([^{}<>\n%][^{}<>\n]*)\}")  # MkDocs', kramdown's and Pandoc's
_LISTED = re.compile(r"""[\w-]+=(?:"[^"]*"|'[^']*'|[^\s"']+)""")


class _Event(NamedTuple):
    """`kind` is "Text", "Start Image", "End Link" and so on."""

    kind: str
    content: Any
    start: int
    end: int


def markdown_document(text: str, *, is_mdx: bool) -> Document:
    text = re.sub(r"\r(?!\n)", "\n", text)
    text = _LIQUID_SAMPLE.sub(lambda sample: re.sub(r"\S", "x", sample[0]), text)
    text = _LIQUID_ADDRESS.sub(lambda found: found[0].replace(" ", _SPACE), text)
    if not (is_mdx or _has_jsx(text)):
        return _Converter(_ADMONITION.sub(r"\1-   x", text), text).convert()
    tags = {tag.start(): tag for tag in jsx.TAG.finditer(text)}
    masked = jsx.TAG.sub(lambda tag: _TAG_START.ljust(len(tag[0]), _TAG_REST), text)
    # MDX has no indented code, so each line's indent moves to the end of the line before.
    return _Converter(_INDENT.sub(r"\2\1", masked), text, tags).convert()


def _has_jsx(text: str) -> bool:
    """Docusaurus reads .md files as MDX too."""
    if not _JSX_SIGN.search(text):
        return False
    prose, done = [], 0
    for event in _events(text):
        if event.kind in ("Code", "Start CodeBlock"):
            prose.append(text[done : event.start])
            done = event.end
    return _JSX_SIGN.search("".join(prose) + text[done:]) is not None


def _events(text: str) -> Iterator[_Event]:
    encoded, byte, character = text.encode(), 0, 0

    def index(offset: int) -> int:
        """The parser counts bytes. Each offset is near the one before."""
        nonlocal byte, character
        step = len(encoded[min(byte, offset) : max(byte, offset)].decode())
        byte, character = offset, character + (step if offset > byte else -step)
        return character

    def parts(tagged: Any) -> tuple[str, Any]:
        return (tagged, None) if isinstance(tagged, str) else next(iter(tagged.items()))

    for event, span in pyromark.events_with_range(text, options=_OPTIONS):
        kind, content = parts(event)
        if kind in ("Start", "End"):
            name, content = parts(content)
            kind = f"{kind} {name}"
        if kind.startswith("End") or kind in ("Start BlockQuote", "Start List", "Start Item"):
            yield _Event(kind, content, character, character)
        else:
            yield _Event(kind, content, index(span["start"]), index(span["end"]))


class _Converter:
    def __init__(
        self, masked: str, text: str, tags: dict[int, regex.Match[str]] | None = None
    ) -> None:
        self._masked, self._text, self._tags = masked, text, tags or {}
        self._document, self._events = Document(), _events(masked)
        self._translator = jsx.Translator(text, self._document)
        self._quotes = 0  # how many block quotes are open

    def convert(self) -> Document:
        for event in self._events:
            match event.kind:
                case "Start Image":
                    self._add_image(event)
                case "Start Link":
                    target, title = (_quoted(event.content[key]) for key in ("dest_url", "title"))
                    self._document.add(f"<a href={target} title={title}>")
                case "End Link":
                    self._document.add("</a>")
                case "Start HtmlBlock" | "InlineHtml":
                    self._add_html(event)
                case "Text" if self._tags and _TAG_START in event.content:
                    self._add_jsx(event)
                case "Text" | "Code":
                    self._document.add(html.escape(event.content))
                case "Start CodeBlock" | "Start MetadataBlock":
                    self._text_within(event)
                case "Start BlockQuote" | "End BlockQuote":
                    self._quotes += 1 if event.kind.startswith("Start") else -1
                case "SoftBreak" | "HardBreak" | "End Paragraph":
                    self._document.add(" ")
        return self._document

    def _add_image(self, image: _Event) -> None:
        """`![](a.png)` gets no alt at all: it is nearly always one that was forgotten."""
        alt = _MASKED_TAG.sub("", self._text_within(image))
        attributes, end = [f"src={_quoted(image.content['dest_url'])}"], image.end
        if image.content["link_type"] == "Collapsed" and self._text.startswith("[]", end):
            end += 2
        if listed := _ATTRIBUTE_LIST.match(self._text, end):
            attributes, end = [*_LISTED.findall(listed[1]), *attributes], listed.end()
        if alt.strip():
            attributes.insert(0, f"alt={_quoted(alt)}")
        written = Written(image.start, "markdown", self._text[image.start : end])
        self._document.add_element("img", " ".join(attributes), written)

    def _add_html(self, event: _Event) -> None:
        markup = self._masked[event.start : event.end]
        if self._quotes:
            margin = rf"(?<=\n)(?:[ \t]*>){{1,{self._quotes}}}"
            markup = re.sub(margin, lambda found: " " * len(found[0]), markup)
        self._document.add_html(markup, event.start)

    def _add_jsx(self, text: _Event) -> None:
        done = text.start
        for masked in _MASKED_TAG.finditer(self._masked, text.start, text.end):
            if tag := self._tags.get(masked.start()):
                self._document.add(html.escape(self._masked[done : masked.start()]))
                self._translator.add(tag)
                done = masked.end()
        self._document.add(html.escape(self._masked[done : text.end]))

    def _text_within(self, opening: _Event) -> str:
        """Reads on to the element's end."""
        pieces, depth = [], 1
        for event in self._events:
            depth += event.kind.startswith("Start") - event.kind.startswith("End")
            if not depth:
                break
            if event.kind in ("Text", "Code", "InlineHtml", "SoftBreak", "HardBreak"):
                pieces.append(event.content or " ")
        return "".join(pieces)


def _quoted(value: str) -> str:
    return f'"{html.escape(value.replace(_SPACE, " "))}"'
