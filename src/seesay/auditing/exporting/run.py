"""The rows worth keeping, as a new data set."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

from seesay.auditing.exporting.building import building, take_back
from seesay.auditing.exporting.flat import write_flat
from seesay.auditing.exporting.labels import write_labels
from seesay.auditing.exporting.selection import DROPPED_BY_DEFAULT, Fate, select
from seesay.auditing.exporting.unchanged import unchanged_rows
from seesay.auditing.store.decisions import Decisions
from seesay.auditing.store.folder import check_kinds, is_vacant, load_finished
from seesay.auditing.store.results import Result, results_format
from seesay.datasets.layouts import Copy, Pair, open_dataset
from seesay.datasets.scratch import DiskList
from seesay.datasets.tables import write_csv
from seesay.datasets.walking import DROPPED_LIST, TRIMMED_LIST
from seesay.errors import InputError
from seesay.files import StrPath

FORMATS = ("same", "csv", "parquet", "labels")
DROPPED_COLUMNS = ("source", "place", "image", "text", "reason", "p_supported", "repair_image")
TRIMMED_COLUMNS = ("source", "place", "image", "removed", "reason", "suspect", "p_supported")


@dataclass
class Exported:
    """`dropped` has the values of DROPPED_COLUMNS for each row left out.

    `removed` has those of TRIMMED_COLUMNS for each claim that trimming took out, and `trimmed`
    counts the kept rows that lost one. `reviewed` counts the rows that a person's decision settled.
    """

    path: Path
    kept: int = 0
    dropped: DiskList = field(default_factory=DiskList)
    dropped_list: Path | None = None
    reviewed: int = 0
    notes: list[str] = field(default_factory=list)
    trimmed: int = 0
    removed: DiskList = field(default_factory=DiskList)
    removed_list: Path | None = None


def export(
    audit: StrPath,
    out: StrPath,
    *,
    format: str | None = None,
    min_supported: float | None = None,
    drop: Iterable[str] = DROPPED_BY_DEFAULT,
    trim: bool = False,
) -> Exported:
    """Write a finished audit's kept rows to `out`. The model is not needed.

    A decision made in review overrules `min_supported`, `drop` and `trim`.

    Args:
        audit: The audit's folder.
        out: A new or empty folder; or a new .csv or .parquet file, for a table without photo files.
        format: "same" for the input's own layout, "csv" or "parquet"; or "labels" for the
            review's decisions alone, as a table to train on.
        min_supported: Also drop every judged row whose p_supported is lower. With `trim`, remove
            every claim whose p_supported is lower instead.
        drop: The labels and findings to drop, and "error" for rows that could not be judged.
        trim: Take the false sentences, lines and tags out of a caption, and keep its row if
            anything checkable is left.
    """
    folder, target = Path(audit), Path(os.path.abspath(out))  # noqa: PTH100
    kinds = check_kinds([drop] if isinstance(drop, str) else list(drop), "--drop")
    if min_supported is not None and not 0 <= min_supported <= 1:
        raise InputError(f"--min-supported is a probability from 0 to 1, not {min_supported}")
    take_back(target)
    format, is_one_file = _check_target(target, format)
    record, _ = load_finished(folder)
    if trim and format == "labels":
        raise InputError("labels come from a review's decisions alone: leave out --trim")
    if trim and results_format(folder) == 1:
        raise InputError(
            f"{folder} was audited by an earlier seesay, which kept no claims to trim: run seesay"
            " audit again, into the same folder"
        )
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
    rows, decision_of = unchanged_rows(dataset, folder), Decisions(folder).finder()
    if format == "labels":
        decided = [(result, made) for _, result in rows if (made := decision_of(result))]
        with building(target) as partial:
            return Exported(Path(out), write_labels(decided, partial), reviewed=len(decided))
    done = Exported(Path(out))
    fates = select(((*row, decision_of(row[1])) for row in rows), kinds, min_supported, trim)
    if is_one_file:
        write_flat(dataset, _kept(fates, done, None), target, None)
        return done
    with building(target) as partial:
        copy = Copy(dataset.files, record.options, partial, target)
        if format == "same":
            deque(_kept(fates, done, copy), maxlen=0)
            dataset.export(copy)
        else:
            write_flat(dataset, _kept(fates, done, copy), copy.target(f"pairs.{format}"), copy)
            copy.finish()
        write_csv(copy.target(DROPPED_LIST), DROPPED_COLUMNS, done.dropped)
        if trim:
            write_csv(copy.target(TRIMMED_LIST), TRIMMED_COLUMNS, done.removed)
            done.removed_list = Path(out, TRIMMED_LIST)
    done.dropped_list, done.notes = Path(out, DROPPED_LIST), [*done.notes, *copy.notes]
    return done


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


def _kept(
    fates: Iterable[Fate], done: Exported, copy: Copy | None
) -> Iterator[tuple[Pair, Result]]:
    """The kept rows, with any new caption. Every row is counted in `done`, and told to `copy`."""
    unjudged = 0
    for fate in fates:
        (pair, result, decision, reason, trimming), change = fate, fate.change
        caption = (change and change.caption) or ""
        where = itemgetter("source", "place", "image")(result)
        for claim, cause in trimming.removed if trimming else ():
            done.removed.append((*where, claim.text, cause, claim.suspect, claim.p_supported))
        done.reviewed += decision is not None
        unjudged += result["row"] is None
        if caption and not (pair.image or pair.photo or pair.text):
            done.notes.append(f"{pair.source}, {pair.place} cannot be read, and keeps its old text")
            caption = ""
        if copy:
            copy.record(pair, None if reason else caption, is_judged=bool(result["label"]))
        if reason:
            done.dropped.append(itemgetter(*DROPPED_COLUMNS)(result | {"reason": reason}))
        else:
            done.kept += 1
            done.trimmed += trimming is not None
            yield pair, change.applied_to(result) if change else result
    if unjudged:
        done.notes.append(
            f"{unjudged:,} kept rows were not read by the release that made this audit:"
            " run seesay audit again to judge them"
        )
