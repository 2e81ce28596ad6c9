"""Image-text data sets as they lie on disk: one module a layout, each reading and writing it."""

from seesay.datasets.layouts.copying import DROPPED_LIST, Copy
from seesay.datasets.layouts.discovery import LAYOUTS, LOOKED_FOR, Dataset, expand, open_dataset
from seesay.datasets.layouts.inventory import AUDIT_MARKER
from seesay.datasets.layouts.pair import Pair, PhotoRef, ReadOptions, stamp_of
from seesay.datasets.layouts.photo_reader import PhotoReader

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
