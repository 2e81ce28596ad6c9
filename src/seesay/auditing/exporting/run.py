"""The rows worth keeping, as a new data set."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from seesay.auditing.exporting.building import building, take_back
from seesay.auditing.exporting.flat import write_flat
from seesay.auditing.exporting.labels import write_labels
from seesay.auditing.exporting.selection import DROPPED_BY_DEFAULT, reason_to_drop
from seesay.auditing.exporting.unchanged import unchanged_rows
from seesay.auditing.store.decisions import Decision, Decisions
from seesay.auditing.store.folder import AuditRecord, check_kinds, is_vacant, load_finished, locked
from seesay.auditing.store.results import Result, read_results
from seesay.datasets.layouts import DROPPED_LIST, Copy, Dataset, open_dataset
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
    take_back(target)
    format, is_one_file = _check_target(target, format)
    AuditRecord.load(folder)  # before locking, which would leave a file in any folder
    with locked(folder):
        record, summary = load_finished(folder)
        if not any(Path(data).exists() for data in record.data):
            raise InputError(
                f"the data is no longer at {record.data[0]}: run seesay audit on its new place,"
                " which judges nothing again"
            )
        # Later audits know a whole export by its list of dropped rows, and these have none.
        if (is_one_file or format == "labels") and any(
            target.resolve().is_relative_to(Path(d).resolve()) for d in record.data
        ):
            raise InputError(f"{target} would become part of the data set: put it elsewhere")
        dataset = open_dataset(record.data, record.options)
        decision_of = Decisions(folder).finder()
        if format == "labels":
            results = (result for _, result in unchanged_rows(dataset, folder))
            decided = [(result, made) for result in results if (made := decision_of(result))]
            with building(target) as partial:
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
            with building(target) as copy.folder:
                if format == "same":
                    for part in dataset.parts:
                        part.export(copy)
                else:
                    write_flat(dataset, kept_rows, copy.target(f"pairs.{format}"), copy)
                write_csv(copy.target(DROPPED_LIST), DROPPED_COLUMNS, dropped)
    kept = summary.rows - len(dropped)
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
    for pair, result in unchanged_rows(dataset, folder):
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
