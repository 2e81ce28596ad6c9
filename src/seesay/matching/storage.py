"""A saved matcher: an .npz file of plain arrays, one of which is a JSON outline of the rest.

The names in `_PARTS` and their fields are the file format. tests/matching/saved holds files
of each version. Version 2 added `PriorCalibration`, `Calibration.discount` and `Quality.steered`.
"""

import json
import math
from dataclasses import astuple, fields, is_dataclass, replace
from typing import Any
from zipfile import ZIP_STORED

import numpy as np

from seesay.errors import InputError
from seesay.files import StrPath, replacing
from seesay.matching import calibration, fitting, geometry, hubs, quality, space
from seesay.matching.inputs import MAX_WIDTH, as_levels, as_pairs
from seesay.matching.methods import baselines, prior, ssm
from seesay.matching.methods.structure import details, kinds, learning

FORMAT, VERSION = "seesay matcher", 2
_PARTS = {
    part.__name__: part
    for part in (
        baselines.LinearPlacement,
        fitting.Fit,
        prior.Prior,
        prior.PriorPlacement,
        calibration.Calibration,
        calibration.PriorCalibration,
        quality.Quality,
        geometry.Axes,
        geometry.Basis,
        space.Space,
        ssm.ReferencePlacement,
        details.Detail,
        hubs.HubPenalty,
        kinds.Kind,
        learning.StructurePlacement,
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
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            with np.load(file, allow_pickle=False) as archive:
                # Nothing is written compressed, and a small file could otherwise fill the memory.
                _require(all(m.compress_type == ZIP_STORED for m in archive.zip.infolist()))
                header = json.loads(archive["header"].item())
                _require(header["format"] == FORMAT)
                if (version := int(header["version"])) <= VERSION:
                    fit = _rebuild(header["fit"], dict(archive))
                    if version == 1 and fit.prior and not fit.prior.weights[1]:
                        # Its own calibration assumed that every item has a partner.
                        fit = replace(fit, calibration=calibration.PriorCalibration())
                    _validate(fit)
                    settings = dict(header["settings"])
                    settings.pop("seed", None)  # Version 1 has it, but it never had an effect.
                    return settings, fit
        except Exception as error:  # zipfile, json and NumPy each have many ways to refuse.
            raise InputError(f"{path} is not a saved matcher, or is damaged") from error
    raise InputError(f"{path} was saved in format {version}: upgrade seesay to read it")


def _rebuild(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return tuple(_rebuild(each, arrays) for each in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        _require(np.isfinite(arrays[value["array"]]).all())
        return arrays[value["array"]]
    return _PARTS[value["part"]](**{k: _rebuild(v, arrays) for k, v in value["fields"].items()})


def _validate(fit: fitting.Fit) -> None:
    """Use every part once, so that parts that do not fit together fail now and not later."""
    left, right = fit.space.left, fit.space.right
    _require(fit.widths.max() <= MAX_WIDTH and len(left) and len(right))
    _require(np.array_equal(fit.pairs, as_pairs(fit.pairs, len(left), len(right))))
    _require(fit.pairs.dtype.kind == "i" and left.dtype.kind == right.dtype.kind == "f")
    for side in (0, 1):
        own, shared = (np.ones((1, fit.widths[n])) for n in (side, -1))
        placed = fit.place(side, own, shared)
        _require(
            placed.shape[1:] == left.shape[1:] == right.shape[1:] and np.isfinite(placed).all()
        )
    if isinstance(fit.calibration, calibration.PriorCalibration):
        as_levels(fit.calibration.levels)
        _require(fit.prior and not fit.prior.weights[1])
    else:
        _require(all(map(math.isfinite, astuple(fit.calibration))) and fit.calibration.blur > 0)
        _require(fit.calibration.sharpness >= 0 and 0 <= fit.calibration.share <= 1)
    flags = fit.quality.reliable, fit.space.euclidean, fit.prior is None or fit.prior.is_own
    _require(all(isinstance(flag, bool) for flag in flags) and str(fit.quality))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("a part of it is missing, or does not fit the others")
