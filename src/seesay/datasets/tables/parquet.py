"""Parquet files, read a few rows at a time because a cell may hold a whole photo."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from seesay.errors import InputError

_BATCH_BYTES = 8 << 20


@contextmanager
def reading(path: Path, form: str = "Parquet") -> Iterator[None]:
    """Damage shows when the file is opened or read, or only when a cell becomes Python's."""
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path} cannot be read as {form}: {cause}") from error


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with (
        reading(path),
        path.open("rb") as raw,
        pq.ParquetFile(
            raw, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
        ) as file,
    ):
        yield file


def batches(path: Path, columns: Sequence[str] | None = None) -> Iterator[Any]:
    with opened(path) as file:
        row_bytes = path.stat().st_size / max(file.metadata.num_rows, 1)
        rows = min(max(int(_BATCH_BYTES / row_bytes), 1), 4096)
        yield from file.iter_batches(rows, columns=columns, use_threads=False)
