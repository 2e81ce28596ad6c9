"""The Parquet file and the statistics that img2dataset leaves beside each shard."""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from seesay.datasets.layouts.copying import Copy
from seesay.datasets.tables import read_table
from seesay.datasets.tables.rewriting import TableEdits, rewrite
from seesay.errors import InputError


def is_listing(name: str, root: Path) -> bool:
    """Whether it is 00000.parquet or 00000_stats.json, beside 00000.tar or 00000/."""
    shard = name.removesuffix(".parquet").removesuffix("_stats.json")
    is_folder = shard.rpartition("/")[2].isdigit() and (root / shard).is_dir()
    return shard != name and (is_folder or (root / f"{shard}.tar").exists())


def export_listing(name: str, dropped_keys: Container[str], copy: Copy) -> None:
    """Without the rows of the dropped samples. One that cannot be read arrives as it is."""
    with suppress(InputError):
        edits = TableEdits(table := read_table(copy.root / name))
        key = table.column(["key"], what="key")
        edits.rows.update((r.number, None) for r in table.rows() if r.cells[key] in dropped_keys)
        if edits:
            rewrite([edits], copy.target(name), copy.notes.append)
        copy.keep(name)
