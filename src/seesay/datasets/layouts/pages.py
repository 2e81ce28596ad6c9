"""HTML and Markdown pages: each image with its alt text."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from seesay.datasets.filenames import is_paperwork
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.layouts.layout import Layout, Reading, pairs_of
from seesay.datasets.layouts.markup import PAGE_SUFFIXES, Tag, page_images, with_alt
from seesay.datasets.locating import Found, Locator
from seesay.datasets.pair import UNREADABLE, Pair, PhotoRef, ReadOptions
from seesay.datasets.tables import cell_text
from seesay.datasets.tables.text import TextFile, undecoded_problem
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
    encoding: str | None

    def stamps(self) -> Iterator[object]:
        yield self.source, stamp_of(self.path)

    def pairs(self) -> Iterator[Pair]:
        return (pair for _, pair in self._tagged_pairs())

    def export(self, copy: Copy) -> None:
        """The page as it is, less the dropped images' tags, and with any new alts."""
        if copy.drops(self.source, UNREADABLE):
            return copy.leave_out(self.source)
        copy.keep(self.source)
        try:
            tagged = list(self._tagged_pairs())
        except (InputError, OSError):  # it gave no pairs, so there is nothing to change
            return None
        changes: list[tuple[Tag, str]] = []
        wanted: list[tuple[str, str]] = []
        for tag, pair in tagged:
            markup = ""
            if copy.keeps(pair):
                address, alt = (
                    self._keep_image(tag, pair, copy) or tag.address,
                    copy.new_caption(pair),
                )
                markup = tag.markup.replace(tag.address, address)
                markup = with_alt(markup, alt) if alt else markup
                wanted.append((address, _plain(alt or tag.alt or "")))
            else:
                copy.release_photos(pair)
            changes.append((tag, markup))
        is_moved = [tag.address for tag, _ in changes] != [address for address, _ in wanted]
        if not is_moved and all(markup == tag.markup for tag, markup in changes):
            return None
        page, target = TextFile.of(self.path, self.encoding), copy.target(self.source)
        with page.open() as file:
            text = page.mark() + self._changed(file.read(), changes, page.encoding)
        target.write_bytes(text.encode(page.encoding, "surrogateescape"))
        # Tags are found again by their text, which may also stand in a code span or a comment.
        written = page_images(target, page.encoding)
        if [(tag.address, _plain(tag.alt or "")) for tag in written] != wanted:
            raise self._unwritable()

    def _unwritable(self) -> InputError:
        return InputError(
            f"cannot rewrite the images' tags in {self.path}: export with --format csv"
        )

    def _keep_image(self, tag: Tag, pair: Pair, copy: Copy) -> str | None:
        """Return an image's new address, if the old one would no longer lead to it."""
        if pair.photo is None or pair.photo.kind != "file":
            return None
        place, home = copy.keep_photo(pair.photo.path), copy.place(self.source).parent
        is_within = Path(pair.photo.path).is_relative_to(copy.root)
        if (is_within and ".." not in tag.address) or place == Path(
            os.path.normpath(home / (pair.image or ""))
        ):
            return None
        if place.anchor != home.anchor:  # on another drive
            return place.as_uri()
        return quote(os.fsencode(Path(os.path.relpath(place, home)).as_posix()))

    def _changed(self, text: str, changes: list[tuple[Tag, str]], encoding: str) -> str:
        line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]
        pieces, done = [], 0
        for tag, markup in changes:
            # The parsers see neither the kind of line end nor a quotation's leading >.
            lines = [re.escape(line.strip()) for line in tag.markup.split("\n")]
            start = max(done, line_starts[tag.line - 1] + tag.column)
            match = re.compile(r"[\s>]*".join(lines)).search(text, start)
            if match is None:
                raise self._unwritable()
            new = markup.encode(encoding, "xmlcharrefreplace").decode(encoding)
            pieces += [text[done : match.start()], match[0] if markup == tag.markup else new]
            done = match.end()
        return "".join(pieces) + text[done:]

    def _tagged_pairs(self) -> Iterator[tuple[Tag, Pair]]:
        previous, on_line = 0, 0
        for index, tag in enumerate(page_images(self.path, self.encoding)):
            previous, on_line = tag.line, on_line + 1 if tag.line == previous else 1
            place = f"{tag.line}#{on_line}" if on_line > 1 else str(tag.line)
            if tag.address.startswith("data:"):
                name = f"{self.source}#{place}"
                found = Found(PhotoRef("page", str(self.path), stamp_of(self.path) or "", index))
            else:
                name, found = self._find(tag.address)
            text = None if tag.alt is None else _plain(tag.alt)
            if problem := undecoded_problem(tag.alt or ""):
                text, found = None, found._replace(problem=problem)
            yield tag, Pair(self.source, place, name, text, *found, is_decorative=tag.alt == "")

    def _find(self, address: str) -> tuple[str, Found]:
        if re.match(r"//|\w\w+://", address):
            return address, self.locator.find(address.replace("file:", "local:"), str(self.site))
        name = unquote(re.split("[?#]", address)[0]).replace("\\", "/")
        if name.startswith("/"):
            others = tuple(str(self.site / folder) for folder in ("static", "public"))
            return name, self.locator.find(name.lstrip("/"), str(self.site), others)
        return name, self.locator.find(name, os.fspath(self.path.parent))


def _read(files: Inventory, options: ReadOptions) -> Reading:
    site, names = Path(options.images or files.root), files.ending_in(*PAGE_SUFFIXES)
    pages = [Page(files.root / name, name, site, files.locator, options.encoding) for name in names]
    own = pairs_of(page for page in pages if not is_paperwork(page.source))
    return Reading.of(pages, is_evident=any(pair.image for pair in own))


LAYOUT = Layout(
    "pages",
    "images in HTML or Markdown",
    _read,
    needs_text=False,
    has_companions=False,
    is_everywhere=True,
)
