"""What `seesay match` reads and writes: collections, known pairs and links."""

from seesay.datasets.collection.reading import Collection, read_collection

__all__ = ["Collection", "read_collection"]
