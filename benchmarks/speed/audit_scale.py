"""Memory, time and resuming at 100,000 and 1,000,000 rows, with the model replaced.

python -m benchmarks.speed.audit_scale

All else is real: finding and decoding photos, the cache, repair, the results and the report.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from seesay import Claim, Verdict, Word, audit

CAPTIONS_A_PHOTO = 10


class TrivialScorer:
    """Contradicts one text in ten, chosen by its checksum."""

    fingerprint = "trivial"

    def check_many(self, pairs: Iterable[Any], *, on_error: str) -> Iterator[Verdict]:
        random = np.random.default_rng(0)
        heat, word = random.random((1, 14, 14)), Word("A", 0, 1, 0.1)
        for photo, text in pairs:
            support = zlib.crc32(text.encode()) / 2**32
            label, suspect, vectors = "supported", None, (heat, heat)
            if support < 0.1:
                label, suspect, vectors = "contradicted", word, random.normal(size=(2, 768))
            else:
                support = 0.5 + support / 2
            chances = {"supported": support, "unclear": 0.0, "contradicted": 1 - support}
            claims = [Claim(text, 0, len(text), label, chances, vectors[0])]
            yield Verdict(
                text, label, chances, [word], claims, suspect, photo.size, vectors[1], heat
            )


def run_here(data: Path, out: Path) -> None:
    started = time.perf_counter()
    summary = audit(data, out, checker=TrivialScorer(), progress=False)
    seconds = time.perf_counter() - started
    # Not getrusage, whose peak starts from that of the process that built the data.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    print(
        json.dumps([summary.rows, summary.judged, seconds, int(status["VmHWM"].split()[0]) / 1024])
    )


def run_apart(data: Path, out: Path) -> list[float]:
    command = [sys.executable, __file__, "--run", str(data), str(out)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def measure(count: int, layout: str, missing: int, scratch: Path) -> tuple[float, float]:
    from benchmarks.audit_data import build  # keeps pandas out of the process that is measured

    (scratch / "photos").mkdir()
    photos = [scratch / "photos" / f"{n:07}.jpg" for n in range(count // CAPTIONS_A_PHOTO)]
    for number, photo in enumerate(photos):
        Image.new("RGB", (32, 32), number % 2**24).save(photo, comment=str(number))
    rows = [(photos[n // CAPTIONS_A_PHOTO], f"A dog runs along beach {n}.") for n in range(count)]
    data, out = build(layout, rows, scratch / "data"), scratch / "audit"
    for photo in photos[:missing]:
        photo.unlink()
    read, judged, seconds, memory = run_apart(data, out)
    _, judged_again, resumed, _ = run_apart(data, out)
    if (read, judged, judged_again) != (count, count - missing * CAPTIONS_A_PHOTO, 0):
        sys.exit(f"wrong counts: read {read}, judged {judged}, judged again {judged_again}")
    report = (out / "report.html").stat().st_size / 2**20
    print(
        f"| {count:,} | {seconds:.1f} | {memory:.0f} | {resumed:.1f} ({resumed / seconds:.1%})"
        f" | {report:.1f} |",
        flush=True,
    )
    return seconds / count, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[100_000, 1_000_000])
    parser.add_argument("--layout", default="csv", help="see audit_data.LAYOUTS")
    parser.add_argument("--missing", type=int, default=0, help="photos to leave out")
    parser.add_argument("--run", type=Path, nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        return run_here(*options.run)
    print("| rows | seconds | peak MiB | seconds to resume | report MiB |\n|---|---|---|---|---|")
    measured = []
    for count in options.rows:
        with tempfile.TemporaryDirectory() as scratch:
            measured.append(measure(count, options.layout, options.missing, Path(scratch)))
    time_ratio, memory_ratio = np.divide(measured[1], measured[0])
    print(f"\nLarger against smaller: time a row x{time_ratio:.2f}, memory x{memory_ratio:.2f}")


if __name__ == "__main__":
    main()
