"""Each pair with its result, as long as the data set is still the one that was audited."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from seesay.auditing.engines.decoding import hash_of
from seesay.auditing.store.folder import RESULTS, AuditRecord
from seesay.auditing.store.results import SCHEMA, Result, read_results, results_format
from seesay.auditing.store.worklist import storable
from seesay.datasets.layouts import Dataset, Pair, PhotoReader, PhotoRef
from seesay.datasets.scratch import DiskDict
from seesay.errors import InputError


def unchanged_rows(dataset: Dataset, folder: Path) -> Iterator[tuple[Pair, Result]]:
    """A pair that the audit's release could not read has a result whose `row` is None."""
    reader, stored = PhotoReader(), _Results(folder)
    # That release missed some files and captions, and took masks for photos without captions.
    is_first_format = results_format(folder) == 1
    audited = (folder / RESULTS).stat().st_mtime_ns

    def was_read_otherwise(source: str) -> bool:
        """Whether a difference in the source's rows must lie in the first release's reading."""
        path = dataset.files.root / source
        return is_first_format and path.is_file() and path.stat().st_mtime_ns <= audited

    @lru_cache(maxsize=1024)
    def content_hash(photo: PhotoRef) -> str:
        return hash_of(reader.read(photo)).hex()

    def change(pair: Pair, result: Result | None) -> str | None:
        if result is None or storable(pair.text) != result["text"]:
            return f"the rows differ from {pair.source}, {pair.place} on"
        if pair.photo is None:
            return f"{pair.image} is missing" if result["photo_path"] else None
        if result["photo_path"] is None and storable(pair.photo.path) == pair.photo.path:
            return f"{pair.image} is new"
        is_touched = result["photo_hash"] and pair.photo.stamp != result["photo_stamp"]
        if is_touched and content_hash(pair.photo) != result["photo_hash"]:
            return f"{pair.image} is not the photo that was judged"
        return None

    def was_misread(pair: Pair, result: Result | None) -> bool:
        row = storable(pair.image), storable(pair.text)
        differs = result is None or row != (result["image"], result["text"])
        return differs and was_read_otherwise(pair.source) and bool(change(pair, result))

    for pair in dataset.pairs():
        source, place = storable(pair.source), storable(pair.place)
        result = stored.take(source, place)
        if is_first_format and (was_misread(pair, result) or _was_missed(pair, result, stored)):
            own = {"source": source, "place": place, "image": storable(pair.image)}
            result = dict.fromkeys(SCHEMA.names) | own | {"text": pair.text}
        elif cause := change(pair, result):
            raise _changed(folder, cause)
        yield pair, result or {}
    lost = (result for result in stored.rest() if result["label"] or not is_first_format)
    if not all(was_read_otherwise(result["source"]) for result in lost):
        raise _changed(folder, "the number of rows differs")


class _Results:
    """By source and place. They are nearly always asked for in their own order."""

    def __init__(self, folder: Path) -> None:
        self._unread, self._passed = read_results(folder), DiskDict()
        self.sources = DiskDict()  # of those read so far
        self._source = None

    def take(self, source: str | None, place: str | None) -> Result | None:
        if (found := self._passed.pop((source, place), None)) is not None:
            return found
        for result in self._unread:
            if result["source"] != self._source:
                self._source = result["source"]
                self.sources[self._source] = True
            if (result["source"], result["place"]) == (source, place):
                return result
            self._passed[result["source"], result["place"]] = result
        return None

    def rest(self) -> Iterator[Result]:
        yield from self._passed.values()
        yield from self._unread


def _was_missed(pair: Pair, result: Result | None, stored: _Results) -> bool:
    if result is None:
        return not pair.text or storable(pair.source) not in stored.sources
    return bool(pair.text) and result["text"] is None


def _changed(folder: Path, cause: str) -> InputError:
    # An audit skips the reading if the files that it knows are untouched. It must not now.
    with suppress(OSError):
        replace(AuditRecord.load(folder), signature="").save(folder)
    return InputError(
        f"the data, or how it is read, has changed since the audit ({cause}): run seesay audit"
        " again, which judges only what changed"
    )
