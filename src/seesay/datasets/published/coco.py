"""COCO photos with their objects, and true and false texts about them. See benchmarks/README.md."""

import json
from pathlib import Path
from typing import Any


def read_rows(path: Path, split: str | None = None) -> list[dict[str, Any]]:
    """A JSON Lines file's rows, each with `image` as a path."""
    with path.open(encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if split in (None, row.get("split"))]
    return [row | {"image": (path.parent / row["image"]).resolve()} for row in rows]
