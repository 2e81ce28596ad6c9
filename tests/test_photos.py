import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from seesay import InputError
from seesay.photos import open_photo


@pytest.fixture(scope="module")
def cat(samples):
    return Image.open(samples / "chelsea.png").convert("RGB")


def saved(image, kind, **options):
    buffer = io.BytesIO()
    if kind == "HEIF":
        pytest.importorskip("pillow_heif").register_heif_opener()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def difference(one, other):
    assert one.size == other.size
    return np.abs(np.asarray(one, float) - np.asarray(other.convert("RGB"), float)).mean()


def png_claiming(width, height):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(b"\0"))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_a_format_is_read_whatever_the_file_is_called(cat, kind, tmp_path):
    path = tmp_path / "photo.jpg"
    path.write_bytes(saved(cat, kind))
    assert difference(open_photo(path), cat) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "stored_as"),
    [
        (2, Image.Transpose.FLIP_LEFT_RIGHT),
        (3, Image.Transpose.ROTATE_180),
        (6, Image.Transpose.ROTATE_90),
        (8, Image.Transpose.ROTATE_270),
    ],
)
def test_exif_rotation_is_applied_once(cat, kind, orientation, stored_as):
    small = cat.resize((150, 100))
    exif = Image.Exif()
    exif[0x0112] = orientation
    seen = open_photo(saved(small.transpose(stored_as), kind, exif=exif.tobytes()))
    assert difference(seen, small) < 6
    assert seen.info["full_size"] == small.size


def test_a_reduced_jpeg_remembers_its_upright_size(cat):
    exif = Image.Exif()
    exif[0x0112] = 6
    seen = open_photo(saved(cat.resize((2000, 1500)), "JPEG", exif=exif), at_least=300)
    assert seen.size == (375, 500)
    assert seen.info["full_size"] == (1500, 2000)


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG")])
def test_colour_modes(cat, mode, kind):
    stored = cat.quantize() if mode == "P" else cat.convert(mode)
    assert difference(open_photo(saved(stored, kind)), cat) < 5


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("scale", [257, 16])
def test_deep_grey_is_scaled_not_clipped(cat, kind, scale):
    grey = cat.convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * scale)
    assert difference(open_photo(saved(deep, kind)), grey) < 1


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "PNG"), ("LA", "PNG"), ("RGBA", "GIF")])
def test_transparency_lies_on_white(mode, kind):
    image = Image.new("RGBA", (8, 8), (0, 0, 0, 0))
    image.putpixel((0, 0), (0, 0, 0, 255))
    seen = open_photo(saved(image.convert(mode), kind))
    assert (seen.getpixel((0, 0)), seen.getpixel((4, 4))) == ((0, 0, 0), (255, 255, 255))


def test_a_colour_profile_is_honoured_and_a_broken_one_ignored():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    red = Image.new("RGB", (4, 4), (255, 0, 0))
    assert open_photo(saved(red, "PNG", icc_profile=swapped)).getpixel((0, 0))[2] > 250
    assert open_photo(saved(red, "PNG", icc_profile=b"junk")).getpixel((0, 0)) == (255, 0, 0)


def test_an_animation_gives_its_first_frame():
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    gif = saved(first, "GIF", save_all=True, append_images=[second])
    assert difference(open_photo(gif), first) == 0


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a,
        lambda a: a / 255,
        lambda a: a.astype(np.float32),
        lambda a: a.astype(np.int64),
        lambda a: a.astype(np.uint16) * 257,
        lambda a: a.transpose(2, 0, 1),
        lambda a: np.dstack([a, np.full(a.shape[:2], 255, np.uint8)]),
    ],
)
def test_arrays_in_their_usual_forms(cat, convert):
    assert difference(open_photo(convert(np.asarray(cat))), cat) == 0


def test_the_callers_image_is_left_alone(cat):
    image = Image.open(io.BytesIO(saved(cat.resize((2000, 1500)), "JPEG")))
    open_photo(image, at_least=100)
    assert image.size == (2000, 1500)
    assert "full_size" not in image.info


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        (b"", "is empty"),
        (b"\n<!DOCTYPE html><html>Not found</html>", "HTML"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a photo"),
        (png_claiming(16_000, 16_000), "250 megapixels"),
        (png_claiming(90_000, 90_000), "250 megapixels"),
        (png_claiming(1500, 1500), "cut off"),
        ("no/such/photo.jpg", "No such file"),
        ("nul\0.jpg", "cannot read"),
        (".", "directory"),
        ("https://example.com/cat.jpg", "web address"),
        (None, "not NoneType"),
        (np.zeros(5), "shape"),
        (np.full((9, 9, 3), np.nan), "non-finite"),
        (np.full((9, 9, 3), -1.0), "negative"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isprintable() else "",
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_bad_photos_name_their_cause(photo, cause):
    with pytest.raises(InputError, match=cause):
        open_photo(photo)


@pytest.mark.parametrize(
    ("kind", "tiles"),
    [("JPEG", 0), ("PNG", 0), ("WEBP", 0), ("AVIF", 0), ("GIF", 0), ("HEIF", 0), ("HEIF", 128)],
)
def test_a_file_cut_off_anywhere_is_refused(cat, kind, tiles, monkeypatch):
    monkeypatch.setattr("pillow_heif.options.GRID_TILE_SIZE", tiles)  # Phones store HEIC in tiles.
    whole = saved(Image.fromarray(np.asarray(cat)), kind)

    @given(share=st.floats(0.01, 0.97))
    def refused(share):
        with pytest.raises(InputError):
            open_photo(whole[: int(len(whole) * share)])

    refused()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_turned_photo_with_a_mistyped_tag_is_set_upright(cat, kind):
    turned = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 3, b"72\0\0")
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + turned + resolution_as_text + bytes(4)
    stored = saved(cat.transpose(Image.Transpose.ROTATE_90), kind, exif=exif)
    assert difference(open_photo(stored), cat) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize("start", [b"junk", b"MM\0*\xff\xff\xff\xff"])
@pytest.mark.filterwarnings("ignore")
def test_unreadable_exif_is_ignored(cat, kind, start):
    exif = Image.Exif()
    exif[0x010E] = "a cat"
    stored = saved(cat, kind, exif=exif.tobytes())
    at = stored.index(b"MM\0*")
    stored = stored[:at] + start + stored[at + len(start) :]
    assert difference(open_photo(stored), cat) < 5


@pytest.mark.parametrize("is_zipped", [True, False])
def test_a_png_with_megabytes_of_xmp(cat, is_zipped):
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", "<rdf:li>0</rdf:li>" * 200_000, zip=is_zipped)
    assert difference(open_photo(saved(cat, "PNG", pnginfo=notes)), cat) == 0


def test_pillow_heif_is_needed_only_for_heic(cat, tmp_path):
    (tmp_path / "a.avif").write_bytes(saved(cat, "AVIF"))
    (tmp_path / "a.heic").write_bytes(saved(cat, "HEIF"))
    script = (
        "import sys; sys.modules['pillow_heif'] = None; from seesay.photos import open_photo\n"
        "print(open_photo('a.avif').size); open_photo('a.heic')"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout == f"{cat.size}\n"
    assert run.stderr.endswith("a.heic is a HEIC file. To read those: pip install pillow-heif\n")
