"""A caption in a file of its own: plain text, or a field of a JSON record."""

import json
from collections.abc import Iterable
from pathlib import PurePosixPath
from unicodedata import is_normalized, normalize

from seesay.datasets.captions import caption_patch, caption_text
from seesay.datasets.filenames import suffix_of
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.samples import stem_of
from seesay.datasets.pair import MAX_CAPTION_BYTES, Pair, ReadOptions
from seesay.datasets.tables.encodings import encoding_of
from seesay.datasets.tables.patches import patched_json
from seesay.datasets.tables.text import BYTE_ORDER_MARK, decode
from seesay.errors import InputError
from seesay.photos import PHOTO_SUFFIXES


def caption_in_file(name: str, content: bytes, options: ReadOptions) -> str:
    if len(content) > MAX_CAPTION_BYTES:
        raise InputError("the caption's file is over the limit of 1 MiB")
    text = decode(content, "the caption's file", options.encoding).replace("\r\n", "\n")
    if suffix_of(name) != ".json":
        return caption_text(text)
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("the caption's file is not valid JSON") from error
    return caption_text(record, options.text_column)


def new_captions(pairs: Iterable[tuple[Pair, str]], copy: Copy) -> dict[str, str]:
    """By file, given each pair of a sample with its caption's file, or else its photo's."""
    wishes = {(name, copy.new_caption(pair)) for pair, name in pairs if copy.keeps(pair)}
    files = {(caption_file(name), text) for name, text in wishes}
    if len(dict(files)) < len(files):
        shared = next(name for name, text in wishes if text)
        raise InputError(
            f"{PurePosixPath(caption_file(shared)).name} is the caption of several photos, whose"
            " captions now differ: export with --format csv or --format parquet"
        )
    return {name: text for name, text in wishes if text is not None}


def caption_file(name: str) -> str:
    """A photo's name stands for a new file beside it."""
    return f"{stem_of(name)}.txt" if suffix_of(name) in PHOTO_SUFFIXES else name


def with_caption(name: str, old: bytes, text: str, options: ReadOptions) -> bytes:
    """The content of a caption's file, with its encoding, line ends and outer spaces as before."""
    encoding = encoding_of(old, options.encoding)
    content = old.decode(encoding, "replace")
    mark = BYTE_ORDER_MARK * content.startswith(BYTE_ORDER_MARK)
    content = content.removeprefix(mark)
    if suffix_of(name) == ".json":
        try:
            patch = caption_patch(
                json.loads(old.decode(encoding)[len(mark) :]), text, options.text_column
            )
            content = patched_json(content, patch)
        except (ValueError, RecursionError) as error:
            message = f"{name} is not valid JSON, so it cannot take a new caption"
            raise InputError(message) from error
    else:
        start, end = len(content) - len(content.lstrip()), len(content.rstrip())
        lines = text.replace("\n", "\r\n") if "\r\n" in content else text
        is_decomposed = not is_normalized("NFC", content) and is_normalized("NFD", content)
        typed = normalize("NFD", lines) if is_decomposed else lines
        content = content[: min(start, end)] + typed + content[end:]
    try:
        return (mark + content).encode(encoding)
    except UnicodeEncodeError:
        return content.encode()
