"""An audit's rate, from finding the files to writing the report, against check_many's.

python benchmarks/audit_rate.py DATA    (DATA holds pascal_sentences/)
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from audit_data import Rows, build, pascal
from PIL import Image

from seesay import Checker, audit

LAYOUTS = "sidecar imagefolder csv jsonl xlsx embedded coco webdataset html"
PLAIN_SCRIPT = """
import json, sys, seesay
for verdict in seesay.Checker().check_many(json.load(open(sys.argv[1]))): pass
"""


def seconds(work: Callable[[Checker], object]) -> float:
    """With a new checker, which remembers no photo, loaded before the clock starts."""
    checker = Checker()
    checker.check(Image.new("RGB", (64, 64)), "A warm-up.")
    started = time.perf_counter()
    work(checker)
    return time.perf_counter() - started


def command_seconds(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def show(name: str, rows: Rows, plain: float, audited: float) -> None:
    rates = f"{len(rows) / plain:.1f} | {len(rows) / audited:.1f}"
    print(f"| {name} | {len(rows)} | {rates} | {plain / audited:.0%} |", flush=True)


def compare(rows: Rows, layouts: list[str], scratch: Path, note: str = "") -> None:
    """check_many is timed before and after, in case the machine's speed drifts."""

    def audit_seconds(layout: str) -> float:
        data, out = build(layout, rows, scratch / layout), scratch / f"{layout}-audit"
        return seconds(lambda checker: audit(data, out, checker=checker, progress=False))

    before = seconds(lambda checker: list(checker.check_many(rows)))
    audited = [audit_seconds(layout) for layout in layouts]
    after = seconds(lambda checker: list(checker.check_many(rows)))
    for layout, taken in zip(layouts, audited, strict=True):
        show(layout + note, rows, (before + after) / 2, taken)


def compare_commands(rows: Rows, scratch: Path) -> None:
    """Both include starting Python and loading the model."""
    data = build("csv", rows, scratch / "data")
    (scratch / "pairs.json").write_text(json.dumps(rows, default=str))
    plain = command_seconds("-c", PLAIN_SCRIPT, scratch / "pairs.json")
    audited = command_seconds("-m", "seesay", "audit", data, "--out", scratch / "audit")
    show("csv, as a command", rows, plain, audited)


def enlarged(rows: Rows, folder: Path) -> Rows:
    """4000 x 3000 JPEGs, with grain so that they are as slow to decode as a camera's."""
    folder.mkdir()
    grain = Image.effect_noise((4000, 3000), 60).convert("RGB")
    for photo, _ in rows:
        large = Image.open(photo).convert("RGB").resize(grain.size, Image.Resampling.NEAREST)
        Image.blend(large, grain, 0.1).save(folder / photo.name, quality=90)
    return [(folder / photo.name, text) for photo, text in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--large-rows", type=int, default=100)
    parser.add_argument("--layouts", nargs="+", default=LAYOUTS.split())
    options = parser.parse_args()
    rows = [(photo, texts[0]) for photo, texts in pascal(options.data)]
    random.Random(0).shuffle(rows)
    print("| data | rows | check_many, rows/s | audit, rows/s | ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        compare(rows[: options.rows], options.layouts, scratch / "small")
        compare_commands(rows[: options.rows], scratch / "command")
        if options.large_rows:
            large = enlarged(rows[: options.large_rows], scratch / "photos")
            compare(large, ["sidecar", "webdataset"], scratch / "large", ", 12 megapixels")


if __name__ == "__main__":
    main()
