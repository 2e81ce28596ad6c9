"""A saved matcher: an .npz file of plain arrays, one of which is a JSON outline of the rest.

The names in `_PARTS` and their fields are the file format. Change one, and the old form must
still be read: tests/matching/saved holds a file of each version.
"""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from seesay.errors import InputError
from seesay.files import StrPath, replacing
from seesay.matching import (
    baselines,
    details,
    fitting,
    hubs,
    kinds,
    prior,
    quality,
    shape,
    space,
    ssm,
    structure,
)

FORMAT, VERSION = "seesay matcher", 1
_PARTS = {
    part.__name__: part
    for part in (
        baselines.LinearPlacement,
        fitting.Fit,
        prior.Prior,
        prior.PriorPlacement,
        quality.Calibration,
        quality.Quality,
        shape.Axes,
        shape.Basis,
        space.Space,
        ssm.ReferencePlacement,
        details.Detail,
        hubs.HubPenalty,
        kinds.Kind,
        structure.StructurePlacement,
    )
}


def write(path: StrPath, settings: dict[str, Any], fit: fitting.Fit) -> None:
    arrays: dict[str, Any] = {}

    def outline(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := f"array_{len(arrays)}"] = value
            return {"array": name}
        if is_dataclass(value):
            inner = {field.name: outline(getattr(value, field.name)) for field in fields(value)}
            return {"part": type(value).__name__, "fields": inner}
        return list(map(outline, value)) if isinstance(value, tuple) else value

    header = {"format": FORMAT, "version": VERSION, "settings": settings, "fit": outline(fit)}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, header=np.array(json.dumps(header, default=np.generic.item)), **arrays)


def read(path: StrPath) -> tuple[dict[str, Any], fitting.Fit]:
    def rebuild(value: Any) -> Any:
        if not isinstance(value, dict):
            return tuple(map(rebuild, value)) if isinstance(value, list) else value
        if "array" in value:
            return archive[value["array"]]
        return _PARTS[value["part"]](**{k: rebuild(v) for k, v in value["fields"].items()})

    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as archive:  # noqa: PTH123
            header = json.loads(archive["header"].item())
            if header["format"] == FORMAT and header["version"] == VERSION:
                return header["settings"], rebuild(header["fit"])
    except (EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a saved matcher, or is damaged") from error
    raise InputError(f"{path} was saved in format {header['version']}: upgrade seesay to read it")
