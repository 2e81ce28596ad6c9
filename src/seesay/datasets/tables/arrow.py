"""Arrow files: the streams that Hugging Face's `save_to_disk` writes, and Feather."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from seesay.datasets.tables import parquet

SUFFIXES = (".arrow", ".feather")
_BATCH_BYTES = 8 << 20


def is_stream(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(6) != b"ARROW1"


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    import pyarrow as pa

    with parquet.reading(path, "Arrow"), path.open("rb") as file:
        yield pa.ipc.open_stream(file) if is_stream(path) else pa.ipc.open_file(file)


def batches(path: Path) -> Iterator[Any]:
    with opened(path) as file:
        stored = file if is_stream(path) else map(file.get_batch, range(file.num_record_batches))
        for batch in stored:
            batch.validate(full=True)  # Arrow believes the offsets in a file
            rows = min(max(_BATCH_BYTES * len(batch) // (batch.nbytes + 1), 1), 4096)
            yield from (batch[start : start + rows] for start in range(0, len(batch), rows))
