"""The named arrays in .npy, .npz, MATLAB and AnnData files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from seesay.errors import InputError

MAX_NUMBERS = 2_000_000_000


def load_arrays(path: Path, name: str | None, id_name: str | None) -> dict[str, Any]:
    """Dense or sparse. Of an AnnData file, just the matrix and the ids that are asked for."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".mat":
            return _in_own_process(_matlab, path)
        if suffix == ".h5ad":
            return _in_own_process(_anndata, path, name or "X", id_name)
        return _numpy(path)
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} is damaged, or is too large for this machine's memory") from error
    except Exception as error:  # zip, zlib and each format's header fail in their own ways
        if re.search("Object arrays|Python objects", str(error)):
            raise InputError(
                f"{path} holds Python objects, which are not safe to load: "
                "save numbers as floats, and ids with .astype(str)"
            ) from error
        raise InputError(f"{path} is damaged, or is not a {path.suffix} file") from error


def too_large(path: object) -> InputError:
    return InputError(f"{path} holds more than {MAX_NUMBERS:,} numbers")


def _in_own_process(read: Any, *arguments: object) -> dict[str, Any]:
    """These formats' readers are compiled code, which a damaged file can crash."""
    from loky import ProcessPoolExecutor

    with ProcessPoolExecutor(1, env={"PYTHONFAULTHANDLER": ""}) as process:
        return process.submit(read, *arguments).result()


def _numpy(path: Path) -> dict[str, Any]:
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"array": loaded}
    with loaded:
        if sum(member.file_size for member in loaded.zip.infolist()) > 8 * MAX_NUMBERS:
            raise too_large(path)
        return {key: np.asarray(array) for key, array in loaded.items()}


def _matlab(path: Path) -> dict[str, Any]:
    from scipy.io import matlab

    try:
        variables = matlab.loadmat(path)
    except NotImplementedError as error:
        raise InputError(f"{path} is a MATLAB 7.3 file: save it with -v7") from error
    named = (item for item in variables.items() if not item[0].startswith("__"))
    return dict(field for name, value in named for field in _fields(name, value))


def _fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A struct's fields by their dotted names. An array of structs gives a row for each."""
    if hasattr(value, "check_format"):
        value.check_format()  # SciPy trusts a sparse matrix's indexes
    if not value.dtype.names:
        yield name, value
        return
    for field in value.dtype.names:
        cells = value[field].ravel()
        if len(cells) == 1:
            yield from _fields(f"{name}.{field}", cells[0])
        elif len({cell.size for cell in cells}) == 1:
            yield f"{name}.{field}", np.vstack([cell.ravel() for cell in cells])


def _anndata(path: Path, name: str, id_name: str | None) -> dict[str, Any]:
    """As in anndata's "On-disk format": `name` is X or a key of obsm or layers."""
    import h5py

    with h5py.File(path, locking=False) as file:
        matrices = {"X": file["X"]} if "X" in file else {}
        matrices |= {**file.get("layers", {}), **file.get("obsm", {})}
        cells = file["obs"]
        if name not in matrices:
            raise InputError(
                f"{path} has no matrix {name!r}: choose one of {', '.join(matrices) or 'none'} "
                "with --left-column or --right-column"
            )
        if id_name and id_name not in cells:
            raise InputError(f"{path} has no column {id_name!r} in obs, only {', '.join(cells)}")
        ids = cells[id_name or cells.attrs["_index"]]
        return {name: _element(matrices[name], path), id_name or "ids": _element(ids, path)}


def _element(element: Any, path: Path) -> Any:
    from scipy import sparse

    encoding = element.attrs.get("encoding-type", "")
    if encoding in ("csr_matrix", "csc_matrix"):
        parts = tuple(_element(element[part], path) for part in ("data", "indices", "indptr"))
        matrix = getattr(sparse, encoding)(parts, shape=tuple(element.attrs["shape"]))
        matrix.check_format()
        return matrix
    if encoding == "categorical":
        return _element(element["categories"], path)[_element(element["codes"], path)]
    if encoding == "dataframe":
        return np.column_stack([_element(element[c], path) for c in element.attrs["column-order"]])
    if encoding.startswith("nullable"):
        element = element["values"]
    if element.size > MAX_NUMBERS:
        raise too_large(path)
    return element[()]
