"""A review's decisions as the table of photo, sentence and label that `seesay train` reads."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

from seesay.auditing.store.decisions import Decision
from seesay.auditing.store.results import Result, photo_of
from seesay.datasets.layouts import PhotoReader
from seesay.datasets.layouts.copying import name_by_content
from seesay.datasets.search import folded
from seesay.datasets.tables import write_csv
from seesay.errors import InputError

LABELS_FILE = "labels.csv"
_SMALL_WORDS = {"a", "an", "the", "is", "are", "there", "this", "that", "it", "s", "of", "and"}


def write_labels(rows: Iterable[tuple[Result, Decision]], folder: Path) -> int:
    """Write labels.csv and its photos, which may have lain inside other files. Count its rows."""
    reader, labels = PhotoReader(), dict[tuple[str, str], str]()
    for result, decision in rows:
        photo, found = photo_of(result), dict(_labels(result, decision))
        if photo is None or not found:
            continue
        content = reader.read(photo)
        name = name_by_content(content, result["image"])
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
        for sentence, label in found.items():
            if labels.get((name, sentence)) != "true":
                labels[name, sentence] = label
    if not labels:
        raise InputError("no decision gives a label yet: review some rows with seesay serve")
    table = ((*pair, label) for pair, label in labels.items())
    write_csv(folder / LABELS_FILE, ("image", "sentence", "label"), table)
    return len(labels)


def _labels(result: Result, decision: Decision) -> Iterator[tuple[str, str]]:
    if decision.caption is not None and _says_something(decision.applied_to(result)):
        yield decision.caption, "true"
    if not _says_something(result):
        return
    if decision.caption is None:
        yield result["text"], "true" if decision.keeps else "false"
    elif result["label"] != "supported" and _takes_back(result["text"], decision.caption):
        yield result["text"], "false"


def _says_something(result: Result) -> bool:
    """A placeholder or a vague caption is neither true nor false of its photo."""
    return bool(result["label"]) and result["finding"] in (None, "offline")


def _takes_back(old: str, new: str) -> bool:
    """Whether an edit took a word out. Mended spelling or added detail refutes nothing."""
    before, after = (set(re.findall(r"\w+", folded(text))) - _SMALL_WORDS for text in (old, new))
    return any(not get_close_matches(word, after - before, 1, 0.75) for word in before - after)
