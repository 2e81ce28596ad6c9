"""Accessible names, after the W3C's "Accessible Name Computation" and "HTML-AAM"."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from seesay.datasets.webpages.document import attributes_of, unmarked
from seesay.datasets.webpages.templates import bound

MAX_BORROWED = 10_000  # characters of a name taken from other elements, which images may share
NAMING = ("alt", "aria-label", "aria-labelledby", "title")
_NOT_SHOWN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_UNSPOKEN = ("script", "style", "desc", "metadata")
_BLOCKS = ("br", "div", "p", "li", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6")


class Name(NamedTuple):
    """`given_by` is the attribute that holds it, if one does. `text` is None if there is none."""

    text: str | None
    given_by: str | None = None


def role_of(attributes: Mapping[str, str]) -> str:
    return "".join(attributes.get("role", "").lower().split()[:1])


def is_aria_hidden(attributes: Mapping[str, str]) -> bool:
    return attributes.get("aria-hidden", "").strip().lower() == "true"


def is_not_shown(attributes: Mapping[str, str]) -> bool:
    return "hidden" in attributes or bool(_NOT_SHOWN.search(attributes.get("style", "")))


class Names:
    """Of one page's elements."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self.text_of, self._caption = cache(self._text_of), cache(self._caption_of)

    def of_image(self, node: LexborNode, figure: LexborNode | None) -> Name:
        attributes = attributes_of(node)
        if (name := self.by_aria(attributes)).text:
            return name
        alt = attributes.get("alt") if node.tag in ("img", "area", "input") else None
        # An empty alt ends the search only on an <img>, which it makes decoration.
        if alt is not None and (node.tag == "img" or alt.strip()):
            return Name(alt, "alt")
        if node.tag == "svg":
            title = next((child.text() for child in node.iter() if child.tag == "title"), "")
            if title.strip():
                return Name(unmarked(title))
        if attributes.get("title", "").strip():
            return Name(attributes["title"], "title")
        return Name((figure and self._caption(figure)) or alt)

    def of_control(self, node: LexborNode) -> str:
        """A link's or a button's name."""
        attributes = attributes_of(node)
        name = self.by_aria(attributes).text or self.text_of(node) or attributes.get("title", "")
        return name.strip() or bound(attributes, *NAMING) or ""

    def by_aria(self, attributes: Mapping[str, str]) -> Name:
        labels = map(self._by_id.get, dict.fromkeys(attributes.get("aria-labelledby", "").split()))
        if text := " ".join(self.text_of(label) for label in labels if label).strip():
            return Name(text[:MAX_BORROWED], "aria-labelledby")
        text = attributes.get("aria-label", "").strip()
        return Name(text, "aria-label") if text else Name(None)

    @cached_property
    def _by_id(self) -> dict[str | None, LexborNode]:
        return {node.id: node for node in reversed(self._tree.css("[id]"))}

    def _caption_of(self, figure: LexborNode) -> str:
        """It names an image only if that is all that the figure shows."""
        caption = next((child for child in figure.iter() if child.tag == "figcaption"), None)
        if caption is None:
            return ""
        shown = "img:not(noscript *), [role=img]"
        is_alone = len(figure.css(shown)) - len(caption.css(shown)) <= 1
        return self.text_of(caption) if is_alone else ""

    def _text_of(self, node: LexborNode) -> str:
        return " ".join(unmarked("".join(_spoken(node))).split())[:MAX_BORROWED]


def _spoken(root: LexborNode) -> Iterator[str]:
    """The root counts even if it is hidden, as a label often is."""
    waiting: list[LexborNode | str] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield node.text_content or ""
        elif node.is_element_node and node.tag not in _UNSPOKEN:
            attributes = attributes_of(node)
            if node is not root and (is_aria_hidden(attributes) or is_not_shown(attributes)):
                continue
            if own := _own_name(node, attributes):
                yield f" {own} "
            else:
                gap = " " * (node.tag in _BLOCKS)
                waiting += [gap, *reversed(list(node.iter(include_text=True))), gap]


def _own_name(node: LexborNode, attributes: Mapping[str, str]) -> str | None:
    if label := attributes.get("aria-label", "").strip():
        return label
    if node.tag != "img" or role_of(attributes) in ("presentation", "none"):
        return None
    return attributes.get("alt", attributes.get("title", "")).strip() or bound(attributes, *NAMING)
