"""Memory, time, resuming and exporting at 100,000 and 1,000,000 rows, with the model replaced.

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

from seesay import Claim, Verdict, Word, audit, auditing
from seesay.backbones.views import Views

CAPTIONS_A_PHOTO = 10


class TrivialScorer:
    """Contradicts one text in ten, chosen by its checksum."""

    fingerprint, views = "trivial", Views()

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._heat = self._random.random((1, 14, 14))

    def check_photos(self, photos: Iterable[Any]) -> Iterator[list[Verdict]]:
        return ([self._verdict(photo.size, text) for text in texts] for photo, texts in photos)

    def _verdict(self, size: tuple[int, int], text: str) -> Verdict:
        support, word, heat = zlib.crc32(text.encode()) / 2**32, Word("A", 0, 1, 0.1), self._heat
        label, suspect, vectors = "supported", None, (heat, heat)
        if support < 0.1:
            label, suspect, vectors = "contradicted", word, self._random.normal(size=(2, 768))
        else:
            support = 0.5 + support / 2
        chances = {"supported": support, "unclear": 0.0, "contradicted": 1 - support}
        claims = [Claim(text, 0, len(text), label, chances, vector=vectors[0])]
        return Verdict(text, label, chances, [word], claims, suspect, size, vectors[1], heat)


def run_here(step: str, source: Path, out: Path) -> None:
    started = time.perf_counter()
    if step == "audit":
        summary = audit(source, out, checker=TrivialScorer(), progress=False)
        counts = summary.rows, summary.judged
    else:
        done = auditing.export(source, out)
        counts = done.kept, len(done.dropped)
    seconds = time.perf_counter() - started
    # Not getrusage, whose peak starts from that of the process that built the data.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    print(json.dumps([*counts, seconds, int(status["VmHWM"].split()[0]) / 1024]))


def run_apart(step: str, source: Path, out: Path) -> list[float]:
    command = [sys.executable, __file__, "--run", step, str(source), str(out)]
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
    read, judged, seconds, memory = run_apart("audit", data, out)
    _, judged_again, resumed, _ = run_apart("audit", data, out)
    if (read, judged, judged_again) != (count, count - missing * CAPTIONS_A_PHOTO, 0):
        sys.exit(f"wrong counts: read {read}, judged {judged}, judged again {judged_again}")
    kept, dropped, export_seconds, export_memory = run_apart("export", out, scratch / "clean")
    if kept + dropped != count or not dropped:
        sys.exit(f"wrong counts: kept {kept}, dropped {dropped}")
    report = (out / "report.html").stat().st_size / 2**20
    print(
        f"| {count:,} | {seconds:.1f} | {memory:.0f} | {resumed:.1f} ({resumed / seconds:.1%})"
        f" | {report:.1f} | {export_seconds:.1f} | {export_memory:.0f} |",
        flush=True,
    )
    return seconds / count, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[100_000, 1_000_000])
    parser.add_argument("--layout", default="csv", help="see audit_data.LAYOUTS")
    parser.add_argument("--missing", type=int, default=0, help="photos to leave out")
    parser.add_argument("--run", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        return run_here(options.run[0], *map(Path, options.run[1:]))
    print("| rows | seconds | peak MiB | seconds to resume | report MiB |", end="")
    print(" seconds to export | its peak MiB |\n" + "|---" * 7 + "|")
    measured = []
    for count in options.rows:
        with tempfile.TemporaryDirectory() as scratch:
            measured.append(measure(count, options.layout, options.missing, Path(scratch)))
    time_ratio, memory_ratio = np.divide(measured[1], measured[0])
    print(f"\nLarger against smaller: time a row x{time_ratio:.2f}, memory x{memory_ratio:.2f}")


if __name__ == "__main__":
    main()
