"""`link`: all that `seesay match` does, from reading the two sides to writing the links."""

import os
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seesay.datasets.collection.in_memory import collection_of, pair_tables
from seesay.datasets.collection.link_tables import Tell, check_link_path, read_pairs, write_links
from seesay.datasets.collection.reading import Collection, read_collection
from seesay.errors import InputError
from seesay.files import StrPath, refuse_to_overwrite
from seesay.linking.encoders import SIGLIP
from seesay.linking.linker import Linker
from seesay.linking.verification import check_verifiable, encoding_once
from seesay.matching import Matcher
from seesay.matching.inputs import as_count, as_probability
from seesay.matching.methods import DEFAULT


def _only_warn(note: object) -> None:
    if isinstance(note, Warning):
        warnings.warn(note, stacklevel=2)


def link(
    left: Any,
    right: Any,
    pairs: Any = None,
    *,
    out: StrPath | None = None,
    top: int = 5,
    one_to_one: bool = False,
    abstain: bool = True,
    min_confidence: float = 0.0,
    verify: bool = False,
    quick: bool = False,
    save: StrPath | None = None,
    left_column: str | None = None,
    right_column: str | None = None,
    left_id: str | None = None,
    right_id: str | None = None,
    photo_encoder: str = SIGLIP,
    text_encoder: str = SIGLIP,
    method: str = DEFAULT,
    options: Mapping[str, Any] | None = None,
    prior: bool | None = None,
    model: StrPath | None = None,
    device: str = "cpu",
    tell: Tell = _only_warn,
) -> pd.DataFrame:
    """Find which left item goes with which right item. The keywords are `seesay match`'s options.

    left, right: a file or folder; or vectors, texts or photos in an array, list, dict or table.
    pairs: known pairs of ids, as a list, dict or table; or a file of them, or several files.
    tell: hears what was read and how the match tested. By default only warnings are shown.

    Returns the links. `.attrs["quality"]` has the fields of `Matcher.quality_`.
    """
    matcher = Matcher(method, **(options or {}))
    as_count(top, "top")
    as_probability(min_confidence, "min_confidence")
    if out:
        check_link_path(Path(out))
    if out and save and Path(out).resolve() == Path(save).resolve():
        raise InputError("--out and --save must be different files")
    ours = _collection(left, "left", left_column, left_id)
    theirs = _collection(right, "right", right_column, right_id)
    if method == "ssm" and theirs.kind == "photos" != ours.kind:
        matcher.options.setdefault("target", "right")
    matcher.check()
    inputs = [ours.path, theirs.path, *ours.files, *theirs.files, *_paths(pairs)]
    for output in filter(None, (out, save)):
        refuse_to_overwrite(output, [*inputs, text_encoder.removeprefix("sif:")])
    known, classes = known_pairs(pairs, ours, theirs, tell=tell)
    checker = None
    if verify:
        check_verifiable(ours, theirs)
        from seesay.checking import Checker

        checker = Checker(model, quick=quick, device=device)
    tell(ours)
    tell(theirs)

    with encoding_once(checker.backbone) if checker else nullcontext():
        linker = Linker(photo_encoder, text_encoder, device, checker, tell)
        linked = linker.fit(ours, theirs, known, matcher, prior=prior, classes=classes)
        tell(quality := matcher.quality_)
        if quality.pairs and not quality.reliable:
            tell(UserWarning(f"do not trust these links yet: {quality.advice}"))
        links = linked.links(
            checker, top=top, one_to_one=one_to_one, abstain=abstain, min_confidence=min_confidence
        )
    if out:
        write_links(links, Path(out))
    if save:
        matcher.save(save)
    for name, side in (("left", ours), ("right", theirs)):
        if all(map(_is_integer, side.ids)):
            links[name] = links[name].astype("Int64")
    links.attrs["quality"] = asdict(quality)
    return links


def known_pairs(pairs: Any, *sides: Collection, tell: Tell) -> tuple[np.ndarray, list[str] | None]:
    """The pairs of all the tables as row numbers, and their classes if every table has them."""
    rows = np.empty((0, len(sides)), np.intp)
    classes: list[str] = []
    for table in _paths(pairs) or pair_tables(pairs, sides):
        more, their_classes = read_pairs(table, *sides, tell=tell)
        if not len(more):
            tell(UserWarning(f"{table} holds no pair yet: a row needs both a left and a right id"))
        rows, classes = np.concatenate([rows, more]), classes + (their_classes or [])
    return rows, classes if classes and len(classes) == len(rows) else None


def _collection(items: Any, name: str, column: str | None, id_column: str | None) -> Collection:
    if isinstance(items, str | os.PathLike):
        return read_collection(items, column=column, id_column=id_column)
    return collection_of(items, name, column=column, id_column=id_column)


def _paths(given: Any) -> list[Any]:
    listed = list(given) if isinstance(given, list | tuple) else [given]
    return listed if all(isinstance(each, str | os.PathLike) for each in listed) else []


def _is_integer(name: str) -> bool:
    return name.isascii() and name.isdigit() and len(name) < 19 and str(int(name)) == name
