"""HTML and Markdown pages: each image with its alt text."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from seesay.datasets.filenames import is_paperwork
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.layouts.layout import Certainty, Layout, Reading, pairs_of
from seesay.datasets.locating import Found
from seesay.datasets.pair import UNREADABLE, Companion, Pair, PhotoRef, ReadOptions
from seesay.datasets.tables import TABLE_SUFFIXES, cell_text
from seesay.datasets.tables.text import UNDECODED, TextFile
from seesay.datasets.webpages import editing
from seesay.datasets.webpages.addresses import Located, Site, is_embedded, is_stand_in
from seesay.datasets.webpages.elements import PageImage, Purpose
from seesay.datasets.webpages.reading import PAGE_SUFFIXES, UNDECODED_BYTE, page_images, read_page
from seesay.errors import InputError
from seesay.files import stamp_of

UNNAMED_LINK = "the image is all that its link or button holds, so that has no name"
# For each purpose: why the picture is not judged, and the finding, whatever the text says.
_TREATMENT: dict[Purpose, tuple[str | None, str | None]] = {
    "content": (None, None),
    "action": ("link", None),
    "named link": ("link", "link"),
    "decoration": ("decorative", "decorative"),
    "emoji": ("uncheckable", "uncheckable"),
    "computed": ("unseen", "unseen"),
    "unnamed": (None, "empty"),
    "unnamed link": (None, "empty"),
}
_GENERATOR_FILES = re.compile(
    r"_config\.yml|_quarto\.yml|mkdocs\.ya?ml|(book|hugo|zensical)\.toml|hugo\.ya?ml|\.eleventy\.js"
    r"|(astro|docusaurus|eleventy|next|nuxt|svelte)\.config\.\w+|gatsby-config\.\w+|package\.json"
    r"|_data|_layouts|_posts|archetypes"
)


def _plain(alt: str) -> str:
    return str(cell_text(" ".join(alt.split())))


@dataclass
class Page:
    source: str
    site: Site
    encoding: str | None

    @property
    def path(self) -> Path:
        return self.site.folder / self.source

    def stamps(self) -> Iterator[object]:
        yield self.source, stamp_of(self.path)

    def pairs(self) -> Iterator[Pair]:
        return (pair for _, pair in self._pairs_in(read_page(self.path, self.encoding)))

    def export(self, copy: Copy) -> None:
        """The page as it is, less the dropped images' tags, and with any new alts."""
        if copy.drops(self.source, UNREADABLE):
            return copy.leave_out(self.source)
        copy.keep(self.source)
        try:
            text = read_page(self.path, self.encoding)
            images = list(self._pairs_in(text))
        except (InputError, OSError):  # it gave no pairs, so there is nothing to change
            return None
        edits: list[editing.Edit] = []
        wanted: list[tuple[list[str], str | None]] = []
        is_changed = False
        for image, pair in images:
            if not copy.keeps(pair):
                copy.release_photos(pair._replace(companions=list(self._files_of(image))))
                edits.append(editing.removal(image, text))
                is_changed = True
                continue
            moved, alt = dict(self._keep_files(image, copy)), copy.new_caption(pair)
            for old, new in moved.items():
                edits += editing.readdressing(image, old, new)
            edits += editing.renaming(image, alt) if alt else []
            wanted.append(([moved.get(old, old) for old in image.sources.seen], alt))
            is_changed |= bool(moved or alt)
        if is_changed:
            self._write(text, edits, wanted, copy)
        return None

    def _write(
        self,
        text: str,
        edits: list[editing.Edit],
        wanted: list[tuple[list[str], str | None]],
        copy: Copy,
    ) -> None:
        """`wanted` has each remaining image's addresses, and its new alt if it has one."""
        page = TextFile.of(self.path, self.encoding)
        code = page.encoding
        spelled = [
            edit._replace(new=edit.new.encode(code, "xmlcharrefreplace").decode(code))
            for edit in edits
        ]
        text = editing.applied(text, spelled)
        # An address may be written elsewhere, and what is left may join up into something new.
        written = page_images(text, self.source)
        if len(written) != len(wanted) or any(
            image.sources.seen != seen or (alt and _plain(alt) != _plain(image.name.text or ""))
            for image, (seen, alt) in zip(written, wanted, strict=True)
        ):
            raise InputError(
                f"cannot rewrite the images' tags in {self.path}: export with --format csv"
            )
        copy.target(self.source).write_bytes((page.mark() + text).encode(code, "surrogateescape"))

    def _files_of(self, image: PageImage) -> Iterator[Companion]:
        """In every size and format. Each one's key is its address."""
        for address in image.sources.every:
            name, found, *_ = self.site.find(address, self.source, image)
            if found.photo:
                yield Companion((address,), name, found.photo.path)

    def _keep_files(self, image: PageImage, copy: Copy) -> Iterator[tuple[str, str]]:
        """Each address that would no longer lead to its file, with the one that does."""
        home = copy.place(self.source).parent
        for (address,), name, path in self._files_of(image):
            place = copy.keep_photo(path)
            if Path(path).is_relative_to(copy.root) and ".." not in address:
                continue
            if place.anchor != home.anchor:  # on another drive
                yield address, place.as_uri()
            elif place != Path(os.path.normpath(home / name)):
                yield address, quote(os.fsencode(Path(os.path.relpath(place, home)).as_posix()))

    def _pairs_in(self, text: str) -> Iterator[tuple[PageImage, Pair]]:
        previous, on_line = 0, 0
        for index, image in enumerate(page_images(text, self.source)):
            previous, on_line = image.line, on_line + 1 if image.line == previous else 1
            place = f"{image.line}#{on_line}" if on_line > 1 else str(image.line)
            yield image, self._pair(image, place, self._locate(image, index, place))

    def _pair(self, image: PageImage, place: str, located: Located) -> Pair:
        name, found, path, skip = located
        text, (excuse, finding) = image.name.text, _TREATMENT[image.purpose]
        if image.purpose == "decoration":
            skip = excuse
        elif not found.problem:  # a broken link stays one, whatever its alt is for
            skip = skip or excuse
        if text is not None or image.purpose == "decoration" or image.written.syntax == "markdown":
            text = _plain(text or "")
        if image.purpose == "unnamed link":
            text, found = text and "", found._replace(problem=found.problem or UNNAMED_LINK)
        if UNDECODED_BYTE in (text or ""):
            text, skip, found = None, None, found._replace(problem=UNDECODED)
        own = Pair(self.source, place, name, text, *found, skip)
        return own._replace(finding=finding, photo_name=path)

    def _locate(self, image: PageImage, index: int, place: str) -> Located:
        """The largest size that is there."""
        if not image.sources.seen:
            nothing = Located("", Found(None, "no photo is named"))
            return Located(image.label, skip="unseen") if image.label else nothing
        if is_embedded(address := image.sources.seen[0]):
            inline = PhotoRef("page", str(self.path), stamp_of(self.path) or "", index)
            skip = "unseen" if is_stand_in(address) else None
            return Located(f"{self.source}#{place}", Found(inline), skip=skip)
        for address in image.sources.seen:
            if photo := (located := self.site.find(address, self.source, image)).found.photo:
                return located._replace(skip="unseen" if is_stand_in(Path(photo.path)) else None)
        return located


def _is_site(files: Inventory, pages: list[Page]) -> bool:
    """Whether any tables among the pages are the site's own data, and no data set."""
    if any(_GENERATOR_FILES.fullmatch(path.name) for path in files.root.glob("*")):
        return True
    has_tables = files.ending_in(*set(TABLE_SUFFIXES) - {".txt", ".json"}, ".tar", ".tar.gz")
    is_linked = pages[1:] or Path(pages[0].source).stem == "index"
    return bool(is_linked) and not has_tables and 2 * files.captioned_count <= files.photo_count


def _read(files: Inventory, options: ReadOptions) -> Reading:
    site = Site(files.root, Path(options.images or files.root), files.locator)
    pages = [Page(name, site, options.encoding) for name in files.ending_in(*PAGE_SUFFIXES)]
    own = [page for page in pages if not is_paperwork(page.source)]
    is_evident = any(pair.image for pair in pairs_of(own))
    if is_evident and _is_site(files, own):
        return Reading(pages, Certainty.DECLARED)
    return Reading.of(pages, is_evident=is_evident)


LAYOUT = Layout(
    "pages",
    "images in HTML or Markdown",
    _read,
    needs_text=False,
    has_companions=False,
    is_everywhere=True,
)
