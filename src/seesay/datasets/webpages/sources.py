"""Which of an element's addresses a visitor sees, on a wide screen and once scripts have run."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from seesay.datasets.webpages.document import attributes_of
from seesay.datasets.webpages.templates import filled_in, has_expression

SCREEN_WIDTH = 1280
# In order of preference. Where a script loads the image late, `src` is only a stand-in.
_ADDRESSES = (
    *("data-lazy-srcset", "data-srcset", "data-original-set"),
    *("data-lazy-src", "data-src", "data-original", "data-lazy", "data-echo", "data-cfsrc"),
    *("srcset", "src"),
)
# HTML, "parsing a srcset attribute": an address may hold commas, but not end in one.
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?=\s|$)|\s*(\d*\.?\d+)?[^,]*)")
_BACKGROUND = re.compile(r"""url\(\s*["']?([^"'()]+)""")
_WIDTH = re.compile(r"\((min|max)-width:(\d+(?:\.\d+)?)(px|r?em)\)")
_TRUE_OF_SCREEN = re.compile(
    r"(only)?(screen|all)?|\((orientation:landscape|prefers-color-scheme:light)\)"
)


class Sources(NamedTuple):
    """`seen` are sizes of one picture, the largest first. `every` address includes them."""

    seen: list[str]
    every: list[str]


def sources_of(node: LexborNode) -> Sources:
    if node.tag not in ("img", "input"):  # role="img"
        if len(inner := node.css("img")) == 1:
            return sources_of(inner[0])
        background = _BACKGROUND.findall(attributes_of(node).get("style", ""))
        return Sources(background[:1], background)
    choices = [*_alternatives(node), attributes_of(node)]
    sets = [(choice, sizes) for choice in choices for sizes in _sets(choice)]
    shown = [sizes for choice, sizes in sets if choice is choices[-1] or _is_chosen(choice)]
    return Sources(shown[0] if shown else [], [address for _, sizes in sets for address in sizes])


def _alternatives(node: LexborNode) -> list[dict[str, str]]:
    """A <picture>'s <source> elements."""
    found, sibling = [], node.prev if node.parent and node.parent.tag == "picture" else None
    while sibling and sibling.tag != "img":
        if sibling.tag == "source":
            found.append(attributes_of(sibling))
        sibling = sibling.prev
    return found[::-1]


def _sets(attributes: Mapping[str, str]) -> Iterator[list[str]]:
    for name in _ADDRESSES:
        value = filled_in(attributes.get(name, "").strip())
        if value in ("", "true", "false"):  # data-lazy="true"
            continue
        if not name.endswith("set") or has_expression(value):
            yield [value]
        elif sized := _CANDIDATE.findall(value.rstrip(", \t\r\n\f")):
            yield [address for address, _ in sorted(sized, key=lambda it: -float(it[1] or 1))]


def _is_chosen(source: Mapping[str, str]) -> bool:
    queries = "".join(source.get("media", "").lower().split()).split(",")
    return source.get("type") != "image/jxl" and any(
        all(map(_holds, re.split(r"(?<!l)and", query))) for query in queries
    )


def _holds(condition: str) -> bool:
    if width := _WIDTH.fullmatch(condition):
        pixels = float(width[2]) * (1 if width[3] == "px" else 16)
        return pixels <= SCREEN_WIDTH if width[1] == "min" else pixels >= SCREEN_WIDTH
    return _TRUE_OF_SCREEN.fullmatch(condition) is not None
