"""For the speed table: an audit of a DataFrame beside one of the same rows in a CSV."""

from functools import partial
from pathlib import Path

import pandas as pd
from PIL import Image

from benchmarks.speed.bench import timed
from benchmarks.speed.table import Row
from seesay import audit

CELLS = {
    "paths": str,
    "bytes": Path.read_bytes,
    "decoded images": lambda photo: Image.open(photo).convert("RGB"),
}


def frames(bench):
    """With the quick look, beside which any other cost shows most."""
    case, table = bench.tenfold, bench.folder() / "pairs.csv"
    paths = pd.DataFrame(case.pairs, columns=["image", "text"])
    paths.to_csv(table, index=False)
    for name, cell in CELLS.items():
        frame = paths.assign(image=paths.image.map(cell))
        ours, theirs = len(frame) / bench.median(partial(_seconds, bench, frame, table))
        yield Row("audit --quick", "DataFrame", f"{case}, {name}", "pairs/s", ours, "CSV", theirs)


def _seconds(bench, *sources):
    return [
        timed(audit, data, bench.folder(), checker=bench.new_checker(quick=True), progress=False)
        for data in sources
    ]
