"""How many swapped captions an audit finds and repairs, at its default settings.

python -m benchmarks.accuracy.audit_swaps DATA [--dev]

Each draw gives every photo one of its five captions, then moves a tenth of the captions, chosen at
random, each to another chosen row. All draws share one audit folder, which saves judging twice.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.audit_data import pascal
from seesay import Checker, audit


def flickr_dev(data: Path) -> list[tuple[Path, list[str]]]:
    folder = data.resolve() / "snli_ve"
    records = map(json.loads, (folder / "captions.jsonl").read_text("utf-8").splitlines())
    return [
        (folder / "images" / f"{record['Flickr30K_ID']}.jpg", record["captions"])
        for record in records
        if record["split"] == "dev"
    ]


def swapped(photos: list[tuple[Path, list[str]]], draw: int) -> pd.DataFrame:
    frame = pd.DataFrame(
        [(str(p), texts[draw % 5]) for p, texts in photos], columns=["image", "text"]
    )
    frame["owner"] = frame.image
    chosen = np.random.default_rng(draw).choice(len(frame), len(frame) // 10, replace=False)
    frame.loc[chosen, ["text", "owner"]] = frame.loc[np.roll(chosen, 1), ["text", "owner"]].values
    return frame


def count(truth: pd.DataFrame, results: pd.DataFrame) -> Counter[str]:
    is_swapped, is_flagged = truth.image != truth.owner, results.label == "contradicted"
    return Counter(
        swapped=is_swapped.sum(),
        flagged=is_flagged.sum(),
        caught=(is_swapped & is_flagged).sum(),
        proposed=results.repair_image.notna().sum(),
        repaired=(is_swapped & (results.repair_image == truth.owner)).sum(),
    )


def show(name: object, counts: Counter[str]) -> None:
    ratios = (
        ("caught", "flagged"),
        ("caught", "swapped"),
        ("repaired", "swapped"),
        ("repaired", "proposed"),
    )
    cells = " | ".join(f"{counts[part] / max(counts[whole], 1):.3f}" for part, whole in ratios)
    print(f"| {name} | {counts['swapped']} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true", help="the photos that settings are chosen on")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--model")
    options = parser.parse_args()
    photos = (flickr_dev if options.dev else pascal)(options.data)
    checker, total = Checker(options.model), Counter[str]()
    print("| draw | swapped | precision | recall | swaps repaired | proposals right |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        table, out = Path(scratch, "pairs.csv"), Path(scratch, "audit")
        for draw in range(options.draws):
            truth = swapped(photos, draw)
            truth[["image", "text"]].to_csv(table, index=False)
            summary = audit(table, out, checker=checker, progress=False)
            counts = count(truth, pd.read_parquet(summary.results))
            show(draw, counts)
            total += counts
    show("all", total)


if __name__ == "__main__":
    main()
