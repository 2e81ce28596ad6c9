"""Image-text data sets as they lie on disk: one module a layout, each reading and writing it."""

from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.discovery import LAYOUTS, LOOKED_FOR, Dataset, expand, open_dataset
from seesay.datasets.layouts.photo_reader import PhotoReader
from seesay.datasets.pair import Pair, PhotoRef, ReadOptions

__all__ = [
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
]
