"""From a page's file to its images, in the order in which they are written."""

import re
from bisect import bisect
from pathlib import Path

from seesay.datasets.filenames import suffix_of
from seesay.datasets.tables.text import TextFile
from seesay.datasets.webpages.document import Document
from seesay.datasets.webpages.elements import Elements, PageImage
from seesay.datasets.webpages.markdown import markdown_document
from seesay.datasets.webpages.templates import is_template
from seesay.errors import InputError
from seesay.files import stamp_of

_MARKDOWN = (".md", ".markdown", ".mdx")
PAGE_SUFFIXES = (".html", ".htm", ".xhtml", *_MARKDOWN)
MAX_HTML_BYTES = 64 << 20
MAX_MARKDOWN_BYTES = 8 << 20  # its parser takes far more memory
UNDECODED_BYTE = "\ue003"  # stands for one, since the parsers take only Unicode
_MAY_HAVE_IMAGES = re.compile(r"!\[|<(?:\w*im|area|input|picture)|role\s*=", re.IGNORECASE)
# XHTML may close these in their start tag. In HTML they would swallow the rest of the page.
_EMPTY_RAW_TEXT = re.compile(r"<(?=(?:script|style|title|textarea|iframe)\b[^<>]*/>)")


def read_page(path: Path, encoding: str | None = None) -> str:
    limit = MAX_MARKDOWN_BYTES if suffix_of(path.name) in _MARKDOWN else MAX_HTML_BYTES
    if not stamp_of(path) or path.stat().st_size > limit:
        raise InputError(f"the page is not a regular file of at most {limit >> 20} MiB")
    with TextFile.of(path, encoding).open() as file:
        return file.read()


def page_images(text: str, name: str) -> list[PageImage]:
    """`name` is the page's path within its site."""
    if not _MAY_HAVE_IMAGES.search(text):
        return []
    if not text.isascii():
        text = re.sub("[\ud800-\udfff]", UNDECODED_BYTE, text)
    text, suffix = text.replace("\0", "\ufffd"), suffix_of(name)
    if suffix in _MARKDOWN:
        document = markdown_document(text, is_mdx=suffix == ".mdx")
    else:
        document = Document()
        document.add_html(_EMPTY_RAW_TEXT.sub(" ", text) if suffix == ".xhtml" else text, 0)
    # The parser may move an element out of a table, or repeat one that was left open.
    found = Elements(document, is_template=is_template(name, text)).images()
    images = {image.written.start: image for image in found}
    breaks = [line.start() for line in re.finditer(r"\r\n?|\n", text)] if images else []
    return [images[start]._replace(line=bisect(breaks, start) + 1) for start in sorted(images)]
