"""A collection from what a program holds: an array, a list, a dict or a pandas table."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from seesay.datasets.collection.arrays import choose_matrix, id_text
from seesay.datasets.collection.reading import Collection, checked, filled, from_table
from seesay.datasets.filenames import names_a_photo
from seesay.datasets.tables import Row, Table, cell_text
from seesay.errors import InputError


def collection_of(
    items: Any, name: str, *, column: str | None = None, id_column: str | None = None
) -> Collection:
    """A dict's keys, a pandas index or photos' paths are the ids; otherwise they count from 0."""
    source, ids = Path(name), []
    if isinstance(items, pd.DataFrame):
        is_matrix = all(dtype.kind == "f" for dtype in items.dtypes)
        if column or id_column or not is_matrix:
            return checked(_from_frame(items, source, column, id_column))
    elif column or id_column:
        raise InputError(f"{name} has no columns to choose from")
    if isinstance(items, pd.DataFrame | pd.Series):
        ids, items = _index_ids(items), items.to_numpy()
    elif isinstance(items, Mapping):
        ids, items = list(map(id_text, items)), list(items.values())
    elif hasattr(items, "detach"):  # a PyTorch tensor
        items = items.detach().cpu().float().numpy()
    if len(getattr(items, "shape", ())) < 2:
        try:
            items = list(items)
        except TypeError as error:
            raise InputError(f"{name} must be a path, or vectors, texts or photos") from error
    return checked(_from_items(items, source, ids))


def pair_tables(pairs: Any, sides: Sequence[Collection]) -> list[Table]:
    """Known pairs as a table, if there are any. Where ids are no numbers, row numbers do too."""
    if isinstance(pairs, pd.DataFrame):
        return [_table(pairs, "pairs")]
    try:
        listed = pairs.items() if isinstance(pairs, Mapping | pd.Series) else pairs
        rows = [list(zip(pair, sides, strict=True)) for pair in ([] if pairs is None else listed)]
    except (TypeError, ValueError) as error:
        raise InputError("pairs must be a file, or pairs of a left and a right id") from error
    has_names = {id(side): not any(map(str.isdigit, side.ids)) for side in sides}

    def name(value: Any, side: Collection) -> str:
        is_row = isinstance(value, int | np.integer) and 0 <= value < len(side.ids)
        return side.ids[value] if is_row and has_names[id(side)] else id_text(value)

    named = [[name(*cell) for cell in row] for row in rows]
    return [_table(pd.DataFrame(named, columns=["left", "right"]), "pairs")] if rows else []


def _table(frame: pd.DataFrame, name: str) -> Table:
    def cell(value: Any) -> Any:
        if isinstance(value, np.ndarray | tuple) or hasattr(value, "detach"):
            return list(value) if isinstance(value, tuple) else value.tolist()
        return cell_text(None if value is pd.NA else value)

    def read() -> Any:
        return (Row(n, list(map(cell, row))) for n, row in enumerate(frame.itertuples(False, None)))

    return Table(Path(name), list(map(str, frame.columns)), True, read)


def _index_ids(table: pd.DataFrame | pd.Series) -> list[str]:
    is_default = table.index.equals(pd.RangeIndex(len(table)))
    return [] if is_default else list(map(id_text, table.index))


def _from_frame(
    frame: pd.DataFrame, source: Path, column: str | None, id_column: str | None
) -> Collection:
    if (ids := _index_ids(frame)) and not id_column:
        table = _table(frame, str(source))
        if (found := from_table(table, column, None)).has_ids:
            return found
        frame, id_column = frame.assign(__index_level_0__=ids), "__index_level_0__"
    return from_table(_table(frame, str(source)), column, id_column)


def _from_items(items: Any, source: Path, ids: list[str]) -> Collection:
    if isinstance(items, list):
        if not items or all(isinstance(item, Image.Image | bytes) for item in items):
            return Collection.of(source, "photos", items, ids)
        if all(isinstance(item, os.PathLike) or names_a_photo(item) for item in items):
            paths = list(map(Path, items))
            found = Collection.of(source, "photos", paths, ids or list(map(str, items)))
            found.files = paths
            return found
        if any(isinstance(item, str) for item in items):
            texts = ["" if item is None or item is pd.NA else cell_text(item) for item in items]
            return filled(source, "texts", texts, ids)
    try:
        matrix = items if hasattr(items, "toarray") else np.asarray(items)
        matrix = matrix.astype(float) if matrix.dtype == object else matrix
    except (TypeError, ValueError) as error:
        raise InputError(f"{source} must be rows of numbers, all of one length") from error
    return Collection.of(source, "vectors", choose_matrix({"array": matrix}, source)[0], ids)
