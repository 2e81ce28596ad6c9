"""A caption in a file of its own: plain text, or a field of a JSON record."""

import json
from collections.abc import Callable, Iterable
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

NewTexts = dict[str | None, str]  # by the field, where several are compared


def in_each_field(
    pair: Pair, name: str, read: Callable[[], bytes], options: ReadOptions
) -> list[Pair]:
    """The pair with the caption in the file `name`, or a pair for each field that is compared."""
    pairs = [pair]
    if options.more_text_columns and suffix_of(name) == ".json":
        pairs = [
            pair._replace(
                place=f"{pair.place}:{field}",
                sample=pair.sample and f"{pair.sample}:{field}",
                text_column=field,
            )
            for field in options.text_columns
        ]

    def with_text(own: Pair) -> Pair:
        try:
            field = own.text_column or options.text_column
            return own._replace(text=_caption(name, read(), field, options.encoding))
        except InputError as error:
            return own._replace(problem=own.problem or str(error))

    return list(map(with_text, pairs))


def _caption(name: str, content: bytes, field: str | None, encoding: str | None) -> str:
    if len(content) > MAX_CAPTION_BYTES:
        raise InputError("the caption's file is over the limit of 1 MiB")
    text = decode(content, "the caption's file", encoding).replace("\r\n", "\n")
    if suffix_of(name) != ".json":
        return caption_text(text)
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("the caption's file is not valid JSON") from error
    return caption_text(record, field)


def new_captions(pairs: Iterable[tuple[Pair, str]], copy: Copy) -> dict[str, NewTexts]:
    """By file, given each pair of a sample with its caption's file, or else its photo's."""
    listed = list(pairs)
    staying = {(name, pair.image) for pair, name in listed if copy.keeps(pair)}
    # A dropped field is emptied, if another keeps its file in the export.
    wishes = {
        (name, pair.text_column, copy.new_caption(pair) if copy.keeps(pair) else "")
        for pair, name in listed
        if (name, pair.image) in staying
    }
    files = {((caption_file(name), field), text) for name, field, text in wishes}
    if len(dict(files)) < len(files):
        shared = next(name for name, _, text in wishes if text is not None)
        raise InputError(
            f"{PurePosixPath(caption_file(shared)).name} is the caption of several photos, whose"
            " captions now differ: export with --format csv or --format parquet"
        )
    changes: dict[str, NewTexts] = {}
    for name, field, text in wishes:
        if text is not None:
            changes.setdefault(name, {})[field] = text
    return changes


def caption_file(name: str) -> str:
    """A photo's name stands for a new file beside it."""
    return f"{stem_of(name)}.txt" if suffix_of(name) in PHOTO_SUFFIXES else name


def with_caption(name: str, old: bytes, texts: NewTexts, options: ReadOptions) -> bytes:
    """The content of a caption's file, with its encoding, line ends and outer spaces as before."""
    encoding = encoding_of(old, options.encoding)
    content = old.decode(encoding, "replace")
    mark = BYTE_ORDER_MARK * content.startswith(BYTE_ORDER_MARK)
    content = content.removeprefix(mark)
    if suffix_of(name) == ".json":
        try:
            record = json.loads(old.decode(encoding)[len(mark) :])
            for field, text in texts.items():
                patch = caption_patch(record, text, field or options.text_column)
                content = patched_json(content, patch)
        except (ValueError, RecursionError) as error:
            message = f"{name} is not valid JSON, so it cannot take a new caption"
            raise InputError(message) from error
    else:
        start, end = len(content) - len(content.lstrip()), len(content.rstrip())
        lines = texts[None].replace("\n", "\r\n" if "\r\n" in content else "\n")
        is_decomposed = not is_normalized("NFC", content) and is_normalized("NFD", content)
        typed = normalize("NFD", lines) if is_decomposed else lines
        content = content[: min(start, end)] + typed + content[end:]
    try:
        return (mark + content).encode(encoding)
    except UnicodeEncodeError:
        return content.encode()
