"""From an image's address to its file, as the site's server would find it."""

import base64
import io
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, unquote_to_bytes

from PIL import Image

from seesay.datasets.locating import Found, Locator
from seesay.datasets.webpages.elements import PageImage
from seesay.datasets.webpages.templates import has_expression

STATIC_FOLDERS = ("static", "public")  # which generators copy to the site's root
_ALIASES = {"@site/": "", "@/": "src", "~/": "src"}
# Next.js, Vercel, Netlify and Astro resize the image that the query names.
_RESIZER = re.compile(
    r"(?:^|/)(?:_next/image|_vercel/image|\.netlify/images|_image)/?\?(?:.*?&)??(?:url|href)=([^&]+)"
)
_ORIGIN = re.compile(r"(?:https?:)?//([^/?#]*)", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_STAND_IN_BYTES = 1000
_BLANK_SVG = re.compile(rb"<svg[^<>]*>\s*(?:</svg>)?\s*")


class Located(NamedTuple):
    """`path` is the same on every page that shows the file. `skip` says why there is no file."""

    name: str
    found: Found = Found(None)
    path: str | None = None
    skip: str | None = None


@dataclass(frozen=True)
class Site:
    """Pages are named from `folder`. An address that starts with / is counted from `root`."""

    folder: Path
    root: Path
    locator: Locator

    def find(self, address: str, page: str, image: PageImage) -> Located:
        if resized := _RESIZER.search(address):
            address = unquote(resized[1])
        if has_expression(address) or address.startswith(("blob:", "cid:")):
            return Located(address, skip="unseen")
        if image.base and not (address.startswith("/") or _SCHEME.match(address)):
            address = _folder_of(image.base) + address
        if origin := _ORIGIN.match(address):
            own = _ORIGIN.match(image.own_address)
            if own and own[1].lower() == origin[1].lower():
                located = self._local("/" + address[origin.end() :].lstrip("/"), page)
                if located.found.photo:
                    return located
            return Located(address, skip="remote")
        if _SCHEME.match(address):
            return Located(address, Found(None, "no visitor's browser can open this address"))
        return self._local(address, page)

    def _local(self, address: str, page: str) -> Located:
        name = unquote(re.split("[?#]", address)[0]).replace("\\", "/")
        for alias, folder in _ALIASES.items():
            if name.startswith(alias):
                found = self.locator.find(name.removeprefix(alias), str(self.root / folder))
                return Located(name, found, name)
        if not name.startswith("/"):
            home = posixpath.dirname(page)
            found = self.locator.find(name, str(self.folder / home))
            return Located(name, found, "./" + posixpath.normpath(posixpath.join(home, name)))
        found, (first, _, rest) = self._from_root(name), name.lstrip("/").partition("/")
        # A site may be served under a prefix, as /project/ is on GitHub Pages.
        if not found.photo and "/" in rest and (below := self._from_root(rest)).photo:
            homes = self.root, *(self.root / folder for folder in STATIC_FOLDERS)
            found = found if any((home / first).is_dir() for home in homes) else below
        return Located(name, found, name)

    def _from_root(self, name: str) -> Found:
        others = tuple(str(self.root / folder) for folder in STATIC_FOLDERS)
        return self.locator.find(name.lstrip("/"), str(self.root), others)


def _folder_of(base: str) -> str:
    return f"{base}/" if _ORIGIN.fullmatch(base) else "".join(base.rpartition("/")[:2])


def is_embedded(address: str) -> bool:
    return address[:5].lower() == "data:"


def embedded_content(address: str) -> bytes:
    kind, _, payload = address.partition(",")
    content = unquote_to_bytes(payload)
    return base64.b64decode(content + b"==") if kind.lower().endswith(";base64") else content


def is_stand_in(source: str | Path) -> bool:
    """Whether a file or a data: address is one pixel, or blank, for a script to replace."""
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        size = source.stat().st_size if isinstance(source, Path) else len(source)
        if size <= _STAND_IN_BYTES:
            content = source.read_bytes() if isinstance(source, Path) else embedded_content(source)
            if not content or _BLANK_SVG.fullmatch(content):
                return not isinstance(source, Path)
            return Image.open(io.BytesIO(content), formats=["GIF", "PNG"]).size == (1, 1)
    return False
