"""The speed of every feature beside its peer, as a Markdown table. See docs/speed.md.

python -m benchmarks.speed DATA [--sections check match] [--scale 0.1] [--rounds 3]
"""

import argparse
import sys
import tempfile
import time
import traceback
from pathlib import Path

from benchmarks.speed import audit as audit_speed
from benchmarks.speed import check as check_speed
from benchmarks.speed import frames as frames_speed
from benchmarks.speed import match as match_speed
from benchmarks.speed import train as train_speed
from benchmarks.speed import web as web_speed
from benchmarks.speed.bench import Bench
from benchmarks.speed.table import HEADER, hardware

SECTIONS = {
    "match": match_speed.match,
    "suggest": match_speed.suggest,
    "quick": check_speed.quick,
    "default": check_speed.default,
    "http": web_speed.check,
    "audit": audit_speed.audit,
    "layouts": audit_speed.layouts,
    "frames": frames_speed.frames,
    "export": audit_speed.export,
    "review": web_speed.review,
    "pairing": web_speed.pairing,
    "adapt": train_speed.adapt,
    "alignve": train_speed.alignve,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="holds pascal_sentences/, coco/, mfeat/ and snli_ve/"
    )
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--scale", type=float, default=1, help="times the rows; at most 1")
    parser.add_argument("--rounds", type=int, default=3, help="give the median of this many")
    options = parser.parse_args()
    if not 0 < options.scale <= 1 or options.rounds < 1:
        parser.error("--scale is above 0 and at most 1, and --rounds is at least 1")
    started, failed = time.perf_counter(), []
    print(f"{hardware()}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.data.resolve(), Path(scratch), options.scale, options.rounds)
        for name in options.sections:
            try:
                for row in SECTIONS[name](bench):
                    print(row, flush=True)
            except Exception:  # One broken section should not cost the minutes of the others.
                traceback.print_exc()
                failed.append(name)
    minutes = (time.perf_counter() - started) / 60
    print(f"\nScale {options.scale:g}, rounds {options.rounds}: {minutes:.1f} minutes.")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
