"""A review's decisions as the table of photo, sentence and label that `seesay train` reads."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from seesay.auditing.store.decisions import Decision
from seesay.auditing.store.results import Result, photo_of
from seesay.datasets.layouts import PhotoReader
from seesay.datasets.layouts.copying import name_by_content
from seesay.datasets.tables import write_csv
from seesay.errors import InputError

LABELS_FILE = "labels.csv"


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
    if decision.caption is not None:
        yield decision.caption, "true"
    # A vague caption is dropped without being false, and a supported one may be just reworded.
    is_reworded = decision.caption is not None and result["label"] == "supported"
    if result["label"] and result["finding"] in (None, "offline") and not is_reworded:
        yield result["text"], "true" if decision.action == "keep" else "false"
