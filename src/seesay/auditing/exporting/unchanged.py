"""Whether a data set is still the one that was audited."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from seesay.auditing.engines.decoding import hash_of
from seesay.auditing.store.folder import AuditRecord
from seesay.auditing.store.results import Result, read_results
from seesay.auditing.store.worklist import storable
from seesay.datasets.layouts import Dataset, Pair, PhotoReader, PhotoRef
from seesay.errors import InputError


def unchanged_rows(dataset: Dataset, folder: Path) -> Iterator[tuple[Pair, Result]]:
    """Each pair with its result, as long as it is still the pair that was judged."""
    reader = PhotoReader()

    @lru_cache(maxsize=1024)
    def content_hash(photo: PhotoRef) -> str:
        return hash_of(reader.read(photo)).hex()

    def change(pair: Pair, result: Result) -> str | None:
        identity = map(storable, (pair.source, pair.place, pair.image, pair.text))
        if [*identity] != [result[name] for name in ("source", "place", "image", "text")]:
            return f"the rows differ from {pair.source}, {pair.place} on"
        if pair.photo is None:
            return f"{pair.image} is missing" if result["photo_path"] else None
        if result["photo_path"] is None and storable(pair.photo.path) == pair.photo.path:
            return f"{pair.image} is new"
        is_touched = result["photo_hash"] and pair.photo.stamp != result["photo_stamp"]
        if is_touched and content_hash(pair.photo) != result["photo_hash"]:
            return f"{pair.image} is not the photo that was judged"
        return None

    for pair, result in zip_longest(dataset.pairs(), read_results(folder)):
        cause = change(pair, result) if pair and result else "the number of rows differs"
        if cause:
            # An audit skips the reading if the files that it knows are untouched. It must not now.
            replace(AuditRecord.load(folder), signature="").save(folder)
            raise InputError(
                f"the data has changed since the audit ({cause}): run seesay audit again,"
                " which judges only what changed"
            )
        yield pair, result
