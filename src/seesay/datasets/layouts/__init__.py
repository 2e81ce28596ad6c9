"""Image-text data sets as they lie on disk: one module a layout, each reading and writing it."""

from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.discovery import LAYOUTS, LOOKED_FOR, Dataset, expand, open_dataset
from seesay.datasets.layouts.photo_reader import PhotoReader
from seesay.datasets.pair import Pair, PhotoRef, ReadOptions
from seesay.datasets.walking import AUDIT_MARKER, DROPPED_LIST
from seesay.files import stamp_of

__all__ = [
    "AUDIT_MARKER",
    "DROPPED_LIST",
    "LAYOUTS",
    "LOOKED_FOR",
    "Copy",
    "Dataset",
    "Pair",
    "PhotoReader",
    "PhotoRef",
    "ReadOptions",
    "expand",
    "open_dataset",
    "stamp_of",
]
