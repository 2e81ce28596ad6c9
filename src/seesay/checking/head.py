"""TEMPORARY: names that auditing/run.py still imports."""

from pathlib import Path

from seesay.checking.folders import PaperFolder, open_model
from seesay.files import StrPath


def find_model(model: StrPath | None) -> Path:
    return open_model(model).path


def is_paper_model(folder: Path) -> bool:
    return isinstance(open_model(folder), PaperFolder)
