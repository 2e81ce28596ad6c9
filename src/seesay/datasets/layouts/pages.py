"""HTML and Markdown pages: each image with its alt text."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from seesay.datasets.filenames import suffix_of
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.markup import Tag, page_images, with_alt
from seesay.datasets.locating import Found, Locator
from seesay.datasets.pair import UNREADABLE, Pair, PhotoRef
from seesay.datasets.tables import cell_text, open_text
from seesay.errors import InputError
from seesay.files import stamp_of


def _plain(alt: str) -> str:
    return str(cell_text(" ".join(alt.split())))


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
        changes: list[tuple[Tag, str]] = []
        wanted: list[tuple[str, str]] = []
        for tag, pair in self._tagged_pairs():
            markup = ""
            if copy.keeps(pair):
                address, alt = self._add_image(pair, copy) or tag.address, copy.new_caption(pair)
                markup = tag.markup.replace(tag.address, address)
                markup = with_alt(markup, alt) if alt else markup
                wanted.append((address, _plain(alt or tag.alt or "")))
            changes.append((tag, markup))
        is_moved = [tag.address for tag, _ in changes] != [address for address, _ in wanted]
        if not is_moved and all(markup == tag.markup for tag, markup in changes):
            copy.add_file(self.path)
            return
        with open_text(self.path) as file:
            text, encoding = file.read(), file.encoding
        target = copy.target(self.source)
        target.write_bytes(self._changed(text, changes).encode(encoding, "xmlcharrefreplace"))
        # Tags are found again by their text, which may also stand in a code span or a comment.
        if [(tag.address, _plain(tag.alt or "")) for tag in page_images(target)] != wanted:
            raise self._unwritable()

    def _unwritable(self) -> InputError:
        return InputError(
            f"cannot rewrite the images' tags in {self.path}: export with --format csv"
        )

    def _add_image(self, pair: Pair, copy: Copy) -> str | None:
        """Copy an image's file; return its new address if it needs one."""
        if pair.photo is None:
            return None
        path, copied = Path(pair.photo.path), copy.add_photo(pair)
        if not path.is_relative_to(copy.root):
            return copied and quote(os.fsencode("../" * self.source.count("/") + copied))
        if suffix_of(path.name) == ".svg":
            copy.add_file(path)
        return None

    def _changed(self, text: str, changes: list[tuple[Tag, str]]) -> str:
        line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]
        pieces, done = [], 0
        for tag, markup in changes:
            # The parsers see neither the kind of line end nor a quotation's leading >.
            lines = [re.escape(line.strip()) for line in tag.markup.split("\n")]
            start = max(done, line_starts[tag.line - 1] + tag.column)
            match = re.compile(r"[\s>]*".join(lines)).search(text, start)
            if match is None:
                raise self._unwritable()
            pieces += [text[done : match.start()], match[0] if markup == tag.markup else markup]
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
            text = None if tag.alt is None else _plain(tag.alt)
            yield tag, Pair(self.source, place, name, text, *found, is_decorative=tag.alt == "")

    def _find(self, address: str) -> tuple[str, Found]:
        if re.match(r"//|\w\w+://", address):
            return address, self.locator.find(address.replace("file:", "local:"), str(self.site))
        name = unquote(re.split("[?#]", address)[0]).replace("\\", "/")
        if name.startswith("/"):
            others = tuple(str(self.site / folder) for folder in ("static", "public"))
            return name, self.locator.find(name.lstrip("/"), str(self.site), others)
        return name, self.locator.find(name, os.fspath(self.path.parent))
