"""The captions in a cell, and the caption that belongs to each photo among loose files."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from seesay.datasets.captions import caption_text, with_caption
from seesay.datasets.filenames import folded, suffix_of
from seesay.datasets.pair import MAX_CAPTION_BYTES
from seesay.datasets.tables.text import decode
from seesay.errors import InputError
from seesay.photos import PHOTO_SUFFIXES

CAPTION_SUFFIXES = (".txt", ".caption")


def file_with_caption(name: str, old: bytes, text: str, field: str | None) -> tuple[str, bytes]:
    """The name and content of a caption's file. A photo's name stands for a new file beside it."""
    if suffix_of(name) in PHOTO_SUFFIXES:
        return f"{stem_of(name)}.txt", text.encode()
    if suffix_of(name) != ".json":
        return name, text.encode()
    try:
        record = with_caption(json.loads(decode(old, name)), text, field)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON, so it cannot take a new caption") from error
    return name, json.dumps(record).encode()


def caption_in_file(name: str, content: bytes, field: str | None) -> str:
    if len(content) > MAX_CAPTION_BYTES:
        raise InputError("the caption's file is over the limit of 1 MiB")
    text = decode(content, "the caption's file").replace("\r\n", "\n")
    if suffix_of(name) != ".json":
        return caption_text(text)
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("the caption's file is not valid JSON") from error
    return caption_text(record, field)


def sample_key(name: str) -> str:
    """WebDataset's key: the path up to the first dot of its last part."""
    folder, slash, base = name.rpartition("/")
    return folder + slash + base[:1] + base[1:].partition(".")[0]


def stem_of(name: str) -> str:
    """`a.jpg`, `a.txt` and `a.jpg.txt` all have the stem `a`."""
    stem = name[: len(name) - len(suffix_of(name))]
    return stem.rpartition(".")[0] if suffix_of(stem) in PHOTO_SUFFIXES else stem


def pair_up(
    names: Sequence[str], *, prefer_json: bool = False
) -> Iterator[tuple[int | None, int | None]]:
    """Indexes of (photo, caption) among files that share a key; None where one is lacking."""
    suffixes = list(map(suffix_of, names))
    photos = [i for i, suffix in enumerate(suffixes) if suffix in PHOTO_SUFFIXES]
    texts = [i for i, suffix in enumerate(suffixes) if suffix in CAPTION_SUFFIXES]
    records = [i for i, suffix in enumerate(suffixes) if suffix == ".json" and photos]
    captions = (records or texts) if prefer_json else (texts or records)
    if len(photos) == len(captions) == 1 and stem_of(names[photos[0]]) == stem_of(
        names[captions[0]]
    ):
        yield photos[0], captions[0]
        return
    # From the closest match to the loosest; the last is `a.jpg` with `a.en.txt`.
    for of_photo, of_caption in (
        (str, lambda name: name.rpartition(".")[0]),
        (stem_of, stem_of),
        (lambda name: folded(stem_of(name)),) * 2,
        (_without_field, stem_of),
        (stem_of, _without_field),
    ):
        lone_photos = _grouped(photos, [of_photo(names[i]) for i in photos])
        lone_captions = _grouped(captions, [of_caption(names[i]) for i in captions])
        for key in [key for key in lone_photos if key in lone_captions]:
            yield from _matched(lone_photos.pop(key), lone_captions.pop(key), names)
        photos = [index for group in lone_photos.values() for index in group]
        captions = [index for group in lone_captions.values() for index in group]
    yield from ((photo, None) for photo in photos)
    yield from ((None, caption) for caption in captions if suffixes[caption] != ".json")


def _without_field(name: str) -> str:
    return re.sub(r"\.[A-Za-z][\w-]*$", "", stem_of(name))


def _grouped(indexes: Iterable[int], keys: Iterable[str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for index, key in zip(indexes, keys, strict=True):
        groups[key].append(index)
    return groups


def _matched(
    photos: list[int], captions: list[int], names: Sequence[str]
) -> Iterable[tuple[int | None, int | None]]:
    # A tar may hold one name twice, as when two were joined: then they pair in order.
    if len({names[index] for index in photos}) < len(photos):
        return zip_longest(photos, captions)
    return [(photo, caption) for photo in photos for caption in captions]
