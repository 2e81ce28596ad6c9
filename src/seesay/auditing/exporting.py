"""The rows worth keeping, as a new data set."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from seesay.auditing.decisions import Decision, Decisions
from seesay.auditing.decoding import hash_of
from seesay.auditing.flat import write_flat
from seesay.auditing.folder import Record, check_kinds, is_vacant, locked
from seesay.auditing.labels import write_labels
from seesay.auditing.plan import storable
from seesay.auditing.results import Result, read_results
from seesay.auditing.selection import DROPPED_BY_DEFAULT, reason_to_drop
from seesay.datasets.layouts import (
    DROPPED_LIST,
    Copy,
    Dataset,
    Pair,
    PhotoReader,
    PhotoRef,
    open_dataset,
)
from seesay.datasets.tables import write_csv
from seesay.errors import InputError
from seesay.files import StrPath
from seesay.photos import PHOTO_SUFFIXES

FORMATS = ("same", "csv", "parquet", "labels")
DROPPED_COLUMNS = ("source", "place", "image", "text", "reason", "p_supported", "repair_image")


@dataclass
class Exported:
    """`dropped` has the values of DROPPED_COLUMNS for each row left out.

    `reviewed` counts the rows that a person's decision settled.
    """

    path: Path
    kept: int
    dropped: list[tuple[object, ...]]
    dropped_list: Path | None
    reviewed: int


def export(
    audit: StrPath,
    out: StrPath,
    *,
    format: str | None = None,
    min_supported: float | None = None,
    drop: Iterable[str] = DROPPED_BY_DEFAULT,
) -> Exported:
    """Write a finished audit's kept rows to `out`. The model is not needed.

    A decision made in review overrules `min_supported` and `drop`.

    Args:
        audit: The audit's folder.
        out: A new or empty folder; or a new .csv or .parquet file, for a table without photo files.
        format: "same" for the input's own layout, "csv" or "parquet"; or "labels" for the
            review's decisions alone, as a table to train on.
        min_supported: Also drop every judged row whose p_supported is lower.
        drop: The labels and findings to drop, and "error" for rows that could not be judged.
    """
    folder, target = Path(audit), Path(os.path.abspath(out))  # noqa: PTH100
    kinds = check_kinds([drop] if isinstance(drop, str) else list(drop), "--drop")
    if min_supported is not None and not 0 <= min_supported <= 1:
        raise InputError(f"--min-supported is a probability from 0 to 1, not {min_supported}")
    format, is_one_file = _check_target(target, format)
    Record.load(folder)  # before locking, which would leave a file in any folder
    with locked(folder):
        record = Record.load(folder)
        if record.outcome is None:
            raise InputError(f"the audit in {folder} is unfinished: run seesay audit again first")
        if is_one_file and any(
            target.resolve().is_relative_to(Path(d).resolve()) for d in record.data
        ):
            raise InputError(f"{target} would become part of the data set: put it elsewhere")
        dataset = open_dataset(record.data, record.options)
        decision_of = Decisions(folder).finder()
        if format == "labels":
            results = (result for _, result in _unchanged_rows(dataset, folder))
            decided = [(result, made) for result in results if (made := decision_of(result))]
            with _building(target) as partial:
                return Exported(Path(out), write_labels(decided, partial), [], None, len(decided))
        copy, dropped, reviewed = _select(dataset, folder, kinds, min_supported, decision_of)
        rows = zip(dataset.pairs(), read_results(folder), strict=True)
        kept_rows = (
            (pair, made.applied_to(result) if (made := decision_of(result)) else result)
            for pair, result in rows
            if copy.keeps(pair)
        )
        if is_one_file:
            write_flat(dataset, kept_rows, target, None)
        else:
            with _building(target) as copy.folder:
                if format == "same":
                    for part in dataset.parts:
                        part.export(copy)
                else:
                    write_flat(dataset, kept_rows, copy.target(f"pairs.{format}"), copy)
                write_csv(copy.target(DROPPED_LIST), DROPPED_COLUMNS, dropped)
    kept = record.outcome.rows - len(dropped)
    listed = None if is_one_file else Path(out, DROPPED_LIST)
    return Exported(Path(out), kept, dropped, listed, reviewed)


def _check_target(target: Path, format: str | None) -> tuple[str, bool]:
    suffix = target.suffix.lower()[1:]
    is_one_file = suffix in ("csv", "parquet") and not target.is_dir()
    if format not in (None, *FORMATS):
        raise InputError(f"{format!r} is not a format: choose from {', '.join(FORMATS)}")
    if is_one_file and format not in (None, suffix):
        raise InputError(f"{target.name} does not fit the format {format}: name a folder")
    if target.exists() if is_one_file else not is_vacant(target):
        raise InputError(f"{target} is already there and not empty: choose a new name")
    return format or (suffix if is_one_file else "same"), is_one_file


def _select(
    dataset: Dataset,
    folder: Path,
    kinds: set[str],
    min_supported: float | None,
    decision_of: Callable[[Result], Decision | None],
) -> tuple[Copy, list[tuple[object, ...]], int]:
    places, decoded, dropped, captions, reviewed = set(), set(), [], {}, 0
    for pair, result in _unchanged_rows(dataset, folder):
        decision = decision_of(result)
        reason = "damaged" if pair.is_damaged else None
        reason = reason or reason_to_drop(result, kinds, min_supported, decision)
        reviewed += decision is not None
        if decision and decision.caption is not None:
            captions[pair.source, pair.place] = decision.caption
            result = decision.applied_to(result)
        if reason:
            places.add((pair.source, pair.place))
            dropped.append(tuple(result.get(name, reason) for name in DROPPED_COLUMNS))
        elif result["label"] and pair.photo and not pair.photo.path.endswith((*PHOTO_SUFFIXES,)):
            decoded.add(pair.photo.path)
    return Copy(dataset.root, Path(), places, decoded, captions), dropped, reviewed


def _unchanged_rows(dataset: Dataset, folder: Path) -> Iterator[tuple[Pair, Result]]:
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
            raise InputError(
                f"the data has changed since the audit ({cause}): run seesay audit again,"
                " which judges only what changed"
            )
        yield pair, result


@contextmanager
def _building(target: Path) -> Iterator[Path]:
    """A hidden folder within `target`, whose files move up only once they are all written."""
    is_new = not target.exists()
    for leftover in target.glob(".partial-export-*"):
        shutil.rmtree(leftover)
    partial = target / f".partial-export-{secrets.token_hex(6)}"
    partial.mkdir(parents=True)
    try:
        yield partial
        for path in sorted(partial.iterdir(), key=lambda path: path.name == DROPPED_LIST):
            path.rename(target / path.name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                target.rmdir()  # succeeds only if the export failed
