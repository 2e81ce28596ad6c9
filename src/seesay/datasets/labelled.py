"""Tables of photo, sentence and label: SNLI-VE's own files, and users' tables like them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from seesay.datasets.tables import plain_name, read_table
from seesay.errors import InputError
from seesay.files import StrPath
from seesay.photos import PHOTO_SUFFIXES

# SNLI-VE's `sentence1` describes the photo and its `pairID` ends in the label: neither is read.
_PHOTO = ("image", "photo", "file_name", "Flickr30K_ID", "image_path", "image_id", "path", "file")
_TEXT = ("sentence", "text", "caption", "sentence2", "hypothesis")
_LABEL = ("label", "gold_label", "verdict")
_SPELLINGS = {
    "supported": ("supported", "entailment", "true", "yes"),
    "unclear": ("unclear", "neutral"),
    "contradicted": ("contradicted", "contradiction", "false", "no"),
}
_LABELS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}
_NO_CONSENSUS = "-"  # SNLI's mark for a row on which its labellers disagreed


@dataclass(frozen=True)
class LabelledPair:
    photo: Path
    text: str
    label: str


def read_labelled(path: StrPath, images: StrPath | None = None) -> list[LabelledPair]:
    """Photos are named by a path under `images` (by default the table's folder), or by a stem."""
    table = read_table(path, names=[*_PHOTO, *_TEXT, *_LABEL])
    columns = [
        table.column(names, what=what)
        for names, what in ((_PHOTO, "photo"), (_TEXT, "sentence"), (_LABEL, "label"))
    ]
    folder = _PhotoFolder(Path(path).parent if images is None else Path(images))
    pairs = []
    for row in table.rows():
        name, text, label = cells = [row.cells[column] for column in columns]
        try:
            if not all(isinstance(cell, str) and cell for cell in cells):
                raise InputError("the photo, sentence and label must each be a piece of text")
            if label != _NO_CONSENSUS:
                pairs.append(LabelledPair(folder.find(name), text, parse_label(label)))
        except InputError as error:
            raise InputError(f"{table}, row {row.number}: {error}") from error
    if not pairs:
        raise InputError(f"{table} has no labelled rows")
    return pairs


def parse_label(spelling: str) -> str:
    # Numbers are refused: data sets disagree on what 0, 1 and 2 stand for.
    if plain_name(spelling) not in _LABELS:
        raise InputError(f"the label {spelling[:40]!r} is not one of {', '.join(_LABELS)}")
    return _LABELS[plain_name(spelling)]


class _PhotoFolder:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder of photos")
        self._folder = folder
        self._by_name: defaultdict[str, list[Path]] = defaultdict(list)
        for file in sorted(folder.iterdir()):
            if file.suffix.lower() in PHOTO_SUFFIXES:
                self._by_name[file.name.casefold()].append(file)
                self._by_name[file.stem.casefold()].append(file)

    def find(self, name: str) -> Path:
        path = self._folder / name.replace("\\", "/")
        found = [path] if path.is_file() else self._by_name.get(name.casefold(), [])
        if len(found) > 1:
            raise InputError(f"{name} could be {' or '.join(file.name for file in found)}")
        if not found:
            raise InputError(f"there is no photo {name} in {self._folder}")
        return found[0]
