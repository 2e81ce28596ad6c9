import base64
import io

import pytest
from PIL import Image

from seesay import svg
from seesay.photos import PhotoError, open_photo

RED, WHITE = (255, 0, 0), (255, 255, 255)
SQUARE = '<rect width="20" height="10" fill="red"/>'


def drawing(content, size='viewBox="0 0 20 10"'):
    names = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {names} {size}>{content}</svg>".encode()


def colour(content):
    return open_photo(content).getpixel((300, 200))


def embedded(kind, content):
    address = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return f'<image width="20" height="10" href="{address}"/>'


@pytest.mark.parametrize(
    "content",
    [
        drawing(SQUARE),
        drawing(SQUARE, 'width="2000000" height="1000000" viewBox="0 0 20 10"'),
        b'\xef\xbb\xbf<?xml version="1.0"?>\r\n<!-- Generator -->\r\n'
        + b'<!DOCTYPE svg [<!ENTITY ink "red">]>'
        + drawing(SQUARE.replace("red", "&ink;")),
        drawing('<style>rect{fill:red}</style><defs><rect id="a" width="20" height="10"/></defs>'
                '<use xlink:href="#a"/>'),
    ],
    ids=["plain", "huge", "illustrator", "styled"],
)  # fmt: skip
def test_an_svg_is_drawn_at_one_size(content):
    photo = open_photo(content)
    assert (photo.size, photo.getpixel((300, 200))) == ((768, 384), RED)


def test_a_photo_inside_it_is_drawn():
    Image.new("RGB", (20, 10), RED).save(png := io.BytesIO(), "PNG")
    assert colour(drawing(embedded("png", png.getvalue()))) == RED


def test_no_other_file_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("private.png", "#private.png", "data:private.png"):
        Image.new("RGB", (20, 10), RED).save(tmp_path / name)
    path = tmp_path / "private.png"
    names = path, "private.png", "#private.png", "data:private.png"
    images = "".join(f'<image width="20" height="10" xlink:href="{name}"/>' for name in names)
    filtered = f'<filter id="f"><feImage href="{path}"/></filter><g filter="url(#f)">{SQUARE}</g>'
    assert colour(drawing(images + filtered + embedded("svg+xml", drawing(images)))) == WHITE

    (tmp_path / "private.txt").write_text(SQUARE)
    entity = f'<!DOCTYPE svg [<!ENTITY a SYSTEM "{tmp_path}/private.txt">]>'.encode()
    with pytest.raises(PhotoError, match="cannot be drawn"):
        open_photo(entity + drawing("&a;"))


def test_a_damaged_one_names_the_cause():
    with pytest.raises(PhotoError, match="SVG that cannot be drawn: unclosed token: line 1"):
        open_photo(drawing(SQUARE)[:-12])


def test_limits(monkeypatch):
    monkeypatch.setattr(svg, "MAX_SECONDS", 1)
    noise = '<filter id="f"><feTurbulence baseFrequency="1" numOctaves="99999999"/></filter>'
    with pytest.raises(PhotoError, match="over 1 seconds"):
        open_photo(drawing(f'{noise}<g filter="url(#f)">{SQUARE}</g>'))
    with pytest.raises(PhotoError, match="limit of 32 MiB"):
        open_photo(drawing(" " * svg.MAX_BYTES))
