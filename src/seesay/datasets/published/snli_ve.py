"""A folder of SNLI-VE: its official splits and, if they are there, the corrected ones."""

from pathlib import Path

from seesay.datasets.labelled import LabelledPair, read_labelled, refuse_shared_photos
from seesay.errors import InputError

SPLITS = ("train", "dev", "test")
# SNLI-VE-2.0 as its authors publish it, e-SNLI-VE as e-ViL does, and either as JSON Lines.
_CORRECTED = ("e_vsnli_{}.tsv", "esnlive_{}.csv", "corrected_{}.jsonl")


def read_snli_ve(folder: Path, images: Path | None = None) -> dict[str, list[LabelledPair]]:
    """By name: "train", "dev", "test", and those of "corrected train" and so on that exist."""
    files = {split: folder / f"snli_ve_{split}.jsonl" for split in SPLITS}
    if missing := [file.name for file in files.values() if not file.is_file()]:
        raise InputError(f"{folder} is not an SNLI-VE folder: it has no {missing[0]}")
    for split in SPLITS:
        found = [file for name in _CORRECTED if (file := folder / name.format(split)).is_file()]
        if len(found) > 1:
            raise InputError(f"{found[0]} and {found[1].name} both correct {split}: keep one")
        files |= {f"corrected {split}": file for file in found}
    read = {name: read_labelled(file, images or folder / "images") for name, file in files.items()}
    refuse_shared_photos({s: read[s] + read.get(f"corrected {s}", []) for s in SPLITS})
    return read
