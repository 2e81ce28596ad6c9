"""The elements of a parsed page that are images, and what each is for."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import regex
from selectolax.lexbor import LexborNode

from seesay.datasets.webpages import links
from seesay.datasets.webpages.document import Document, Written, attributes_of, unmarked
from seesay.datasets.webpages.names import (
    NAMING,
    Name,
    Names,
    is_aria_hidden,
    is_not_shown,
    role_of,
)
from seesay.datasets.webpages.sources import Sources, sources_of
from seesay.datasets.webpages.templates import bound, has_expression

Purpose = Literal[
    "content",  # its name describes the picture
    "action",  # its name may say what a link or a button does
    "named link",  # its name is its link's address, or gives way to the link's own label
    "decoration",
    "emoji",  # its name is the character that it stands for
    "computed",  # its name is yet to be filled in
    "unnamed",
    "unnamed link",
]
_EMOJI = regex.compile(
    r"(?:[\p{Extended_Pictographic}\p{Regional_Indicator}]\p{Emoji_Component}*+)++"
)


class PageImage(NamedTuple):
    """`label` stands for the address of an image that has none. `base` is the page's <base>."""

    written: Written
    tag: str
    name: Name
    purpose: Purpose
    sources: Sources
    label: str | None
    base: str = ""
    own_address: str = ""  # where the page says that it is published
    line: int = 0


class _Within(NamedTuple):
    """What an element's ancestors, and the element itself, make of its content."""

    is_no_image: bool = False  # code, or a part of a larger image
    is_aria_hidden: bool = False
    is_not_shown: bool = False
    control: LexborNode | None = None
    figure: LexborNode | None = None

    def entering(self, node: LexborNode) -> "_Within":
        attributes = attributes_of(node)
        role = role_of(attributes)
        is_link = node.tag == "a" and ("href" in attributes or bound(attributes, "href"))
        is_control = is_link or node.tag == "button" or role in ("link", "button")
        return _Within(
            self.is_no_image or node.tag in ("code", "samp") or role in ("img", "image"),
            self.is_aria_hidden or is_aria_hidden(attributes),
            self.is_not_shown or is_not_shown(attributes),
            node if is_control else self.control,
            {"figure": node, "figcaption": None}.get(node.tag or "", self.figure),
        )


class Elements:
    def __init__(self, document: Document, *, is_template: bool) -> None:
        self._document, self._is_template = document, is_template
        self._tree = document.parse()
        self._names, self._within = Names(self._tree), dict[int, _Within]()

    def images(self) -> Iterator[PageImage]:
        base, canonical = self._href("base[href]"), self._href("link[rel=canonical]")
        for node in self._tree.css(":is(img, area[href], input[type=image i], [role])"):
            attributes, written = attributes_of(node), self._document.where(node)
            is_image = node.tag in ("img", "area") or role_of(attributes) in ("img", "image")
            is_button = node.tag == "input" and attributes.get("type", "").lower() == "image"
            if not written or not (is_image or is_button) or self._inside(node.parent).is_no_image:
                continue
            sources = Sources([], []) if node.tag == "area" else sources_of(node)
            name = self._names.of_image(node, self._inside(node).figure)
            label = None if sources.seen else _label(node, attributes)
            is_template = self._is_template or any(map(has_expression, sources.seen))
            is_computed = (
                is_template and has_expression(name.text)
                if name.text
                else bound(attributes, *NAMING)
            )
            purpose = "computed" if is_computed else self._purpose(node, attributes, name, written)
            tag = node.tag or ""
            yield PageImage(written, tag, name, purpose, sources, label, base, base or canonical)

    def _purpose(
        self, node: LexborNode, attributes: Mapping[str, str], name: Name, written: Written
    ) -> Purpose:
        within, text = self._inside(node), (name.text or "").strip()
        is_pixel = {attributes.get("width"), attributes.get("height")} <= {"0", "1"}
        if not text and (within.is_not_shown or is_pixel):
            return "decoration"
        if node.tag in ("area", "input") and not within.is_aria_hidden:  # it is its own control
            return _action(text, attributes) if text else "unnamed"
        # ARIA: a role of "none" is ignored on what has a label of its own.
        has_label = name.given_by in ("aria-label", "aria-labelledby")
        is_marked = role_of(attributes) in ("presentation", "none") and not has_label
        is_silent = within.is_aria_hidden or is_marked or name.text == ""
        if text and not is_silent:
            if _EMOJI.fullmatch(text):
                return "emoji"
            return self._purpose_in(within.control, text) if within.control else "content"
        if control := within.control:
            if not (self._inside(control).is_aria_hidden or self._names.of_control(control)):
                return "unnamed link"
            is_silent |= written.syntax == "markdown"  # an icon beside the link's text
        return "decoration" if is_silent else "unnamed"

    def _purpose_in(self, control: LexborNode, text: str) -> Purpose:
        attributes = attributes_of(control)
        target = attributes.get("href", "")
        if links.is_enlargement(target) or links.is_description(text, target):
            return "content"
        return "named link" if self._names.by_aria(attributes).text else _action(text, attributes)

    def _inside(self, node: LexborNode | None) -> _Within:
        lineage = []
        while node and node.is_element_node and node.mem_id not in self._within:
            lineage.append(node)
            node = node.parent
        within = self._within.get(node.mem_id if node else 0, _Within())
        for node in reversed(lineage):
            within = self._within[node.mem_id] = within.entering(node)
        return within

    def _href(self, selector: str) -> str:
        node = self._tree.css_first(selector)
        href = attributes_of(node).get("href", "").strip() if node else ""
        return "" if has_expression(href) else href


def _action(text: str, control: Mapping[str, str]) -> Purpose:
    return "named link" if links.repeats_target(text, control.get("href", "")) else "action"


def _label(node: LexborNode, attributes: Mapping[str, str]) -> str | None:
    """It stays the same when the element moves, so that a decision or a baseline can name it."""
    if node.tag in ("img", "input"):
        return bound(attributes, "src", "srcset")
    if node.tag == "area":
        return f"<area> to {attributes.get('href')}"
    content = " ".join(unmarked(node.inner_html or "").split())
    looks = content, attributes.get("class"), attributes.get("id")
    return f"<{node.tag}> {hashlib.sha256(ascii(looks).encode()).hexdigest()[:8]}"
