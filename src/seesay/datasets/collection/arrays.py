"""Choosing the vectors and their ids among a file's arrays."""

from pathlib import Path
from typing import Any

import numpy as np

from seesay.datasets.collection.containers import MAX_NUMBERS, load_arrays, too_large
from seesay.datasets.columns import ID_NAMES
from seesay.datasets.tables import cell_text
from seesay.errors import InputError

ARRAY_SUFFIXES = (".npy", ".npz", ".mat", ".h5ad")


def read_arrays(path: Path, name: str | None, id_name: str | None) -> tuple[np.ndarray, list[str]]:
    """The file's one matrix, or the one called `name`, and its ids if the file has any."""
    return choose_matrix(load_arrays(path, name, id_name), path, name, id_name)


def choose_matrix(
    arrays: dict[str, Any], path: Path, name: str | None = None, id_name: str | None = None
) -> tuple[np.ndarray, list[str]]:
    listed = ", ".join(f"{key!r} {array.shape}" for key, array in arrays.items()) or "none"
    if missing := [key for key in (name, id_name) if key and key not in arrays]:
        raise InputError(f"{path} has no array named {missing[0]!r}; its arrays: {listed}")
    struct = (name or "").rpartition(".")[0]  # Ids belong to the same MATLAB struct, if any.
    id_name = id_name or next((k for k in arrays if k.startswith(struct) and _names_ids(k)), None)
    found = [name] if name else [k for k, a in arrays.items() if k != id_name and _is_matrix(a)]
    if len(found) > 1:
        found = [key for key in found if min(arrays[key].shape) > 1] or found
    if len(found) > 1:
        raise InputError(
            f"{path} holds several arrays ({listed}): name one with --left-column or --right-column"
        )
    if not found or not _is_matrix(matrix := arrays[found[0]]):
        raise InputError(f"{path} has no 2-D array of numbers with a row an item; it has {listed}")
    if matrix.shape[0] * matrix.shape[1] > MAX_NUMBERS:
        raise too_large(path)
    ids = [id_text(value) for value in np.ravel(arrays[id_name])] if id_name else []
    if id_name and len(ids) != matrix.shape[0]:
        raise InputError(f"{path} has {len(ids):,} {id_name!r} for {matrix.shape[0]:,} rows")
    matrix = matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        row = int(finite.argmin())
        raise InputError(
            f"{path}, row {row}{f' (id {ids[row]!r})' if ids else ''}: NaN or infinity"
        )
    return matrix, ids


def _names_ids(key: str) -> bool:
    return key.rpartition(".")[2].lower() in (*ID_NAMES, "names")


def _is_matrix(array: Any) -> bool:
    return array.ndim == 2 and array.dtype.kind in "biuf"


def id_text(value: Any) -> str:
    # MATLAB wraps each text of a cell array in an array, and stores whole numbers as floats.
    if isinstance(value, np.ndarray | np.generic):
        value = np.ravel(value)[:1].tolist()[0] if value.size else ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return cell_text(value.decode(errors="replace") if isinstance(value, bytes) else str(value))
