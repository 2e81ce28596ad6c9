"""Vectors and their ids, from .npy, .npz and .mat files."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from seesay.datasets.collection.roles import ID_NAMES
from seesay.datasets.tables import cell_text
from seesay.errors import InputError

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
MAX_NUMBERS = 2_000_000_000


def read_arrays(path: Path, name: str | None, id_name: str | None) -> tuple[np.ndarray, list[str]]:
    """The file's one matrix, or the one called `name`, and its ids if the file has any."""
    arrays = _load(path)
    listed = ", ".join(f"{key!r} {getattr(a, 'shape', '')}" for key, a in arrays.items()) or "none"
    if missing := [key for key in (name, id_name) if key and key not in arrays]:
        raise InputError(f"{path} has no array named {missing[0]!r}; its arrays: {listed}")
    id_name = id_name or next((k for k in arrays if k.lower() in (*ID_NAMES, "names")), None)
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
        raise InputError(f"{path} holds more than {MAX_NUMBERS:,} numbers")
    ids = [_id_text(value) for value in np.ravel(arrays[id_name])] if id_name else []
    if id_name and len(ids) != matrix.shape[0]:
        raise InputError(f"{path} has {len(ids):,} {id_name!r} for {matrix.shape[0]:,} rows")
    matrix = matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        row = int(finite.argmin())
        raise InputError(
            f"{path}, row {row}{f' (id {ids[row]!r})' if ids else ''}: NaN or infinity"
        )
    return matrix, ids


def _load(path: Path) -> dict[str, Any]:
    try:
        if path.suffix.lower() == ".mat":
            from scipy.io import matlab

            return {k: v for k, v in matlab.loadmat(path).items() if not k.startswith("__")}
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"array": loaded}
        with loaded:
            if sum(member.file_size for member in loaded.zip.infolist()) <= 8 * MAX_NUMBERS:
                return {key: np.asarray(array) for key, array in loaded.items()}
    except NotImplementedError as error:
        raise InputError(f"{path} is a MATLAB 7.3 file: save it with -v7") from error
    except MemoryError as error:
        raise InputError(f"{path} is damaged, or is too large for this machine's memory") from error
    except Exception as error:  # zip, zlib and each format's header fail in their own ways
        if re.search("Object arrays|Python objects", str(error)):
            raise InputError(
                f"{path} holds Python objects, which are not safe to load: "
                "save numbers as floats, and ids with .astype(str)"
            ) from error
        raise InputError(f"{path} is damaged, or is not a {path.suffix} file") from error
    raise InputError(f"{path} holds more than {MAX_NUMBERS:,} numbers")


def _is_matrix(array: Any) -> bool:
    return array.ndim == 2 and array.dtype.kind in "biuf"


def _id_text(value: Any) -> str:
    # MATLAB wraps each text of a cell array in an array, and stores whole numbers as floats.
    value = np.ravel(value)[0].item() if np.size(value) else ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return cell_text(value.decode(errors="replace") if isinstance(value, bytes) else str(value))
