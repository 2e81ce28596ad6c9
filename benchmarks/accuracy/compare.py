"""Whether an audit tells a captioner with planted errors from the same without, and no equal ones.

python -m benchmarks.accuracy.compare DATA [--quick] [--split dev]

The photos are COCO's. A captioner's sentences are people's captions from SugarCrepe, and a planted
error is that benchmark's subtly false version of one. Two equal captioners get different captions
of each photo. With --twins the texts are long descriptions, of which there are only 40.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd

from seesay import Checker, audit
from seesay.datasets.published.coco import read_rows

# The two columns of each contest, and whether they should be told apart.
CONTESTS = {
    ("one", "one, all planted"): True,
    ("one", "one, a third planted"): True,
    ("two", "two, one planted"): True,
    ("two", "one, all planted"): True,  # the longer one is the better
    ("one", "another"): False,
    ("one", "two"): False,  # they differ only in length
}


def captioners(data: Path, split: str, count: int, seed: int) -> pd.DataFrame:
    by_photo, chance, rows = defaultdict(dict), random.Random(seed), []
    for row in read_rows(data / "coco" / "sugarcrepe.jsonl", split):
        by_photo[row["image"]][sentence(row["true"])] = sentence(row["false"])
    photos = [photo for photo, captions in by_photo.items() if len(captions) > 1]
    for number, photo in enumerate(chance.sample(photos, min(count, len(photos)))):
        (one, planted), (another, _) = chance.sample(list(by_photo[photo].items()), 2)
        rows.append(
            {
                "image": photo,
                "one": one,
                "another": another,
                "one, all planted": planted,
                "one, a third planted": one if number % 3 else planted,
                "two": f"{one} {another}",
                "two, one planted": f"{planted} {another}",
            }
        )
    return pd.DataFrame(rows)


def sentence(caption: str) -> str:
    return caption.strip().rstrip(". ") + "."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--twins", action="store_true")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--model")
    options = parser.parse_args()
    if options.twins:
        frame = pd.DataFrame(read_rows(options.data / "coco" / "twins.jsonl", options.split))
        frame, contests = frame[["image", "true", "false"]], {("true", "false"): True}
    else:
        frame = captioners(options.data, options.split, options.photos, options.seed)
        contests = CONTESTS
    checker = Checker(options.model, quick=options.quick)
    print("| first | second | photos | false claims | better | expected |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as out:
        settings = {"checker": checker, "repair": False, "progress": False}
        audit(
            frame, out, text_column=list(frame.columns[1:]), **settings
        )  # encodes each photo once
        for names, differ in contests.items():
            found = audit(frame, out, text_column=names, **settings).comparison
            shares = {group.name: group.false_claims.value for group in found.groups}
            [contest] = found.contests
            cells = (
                *names,
                str(contest.photos),
                ", ".join(f"{shares[name]:.1%}" for name in names),
                contest.better or "neither",
                names[0] if differ else "neither",
            )
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
