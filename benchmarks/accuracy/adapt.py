"""`seesay train` on 500 labelled pairs: the whole command's time, and held-out accuracy.

corrected: 500 rows of e-SNLI-VE's dev split, scored on its test split.
captions:  500 Flickr8k training photos with one true caption each, scored on the test photos'
           captions and on false sentences made from those by rule.

Other options, such as --quick, go to `seesay train`.
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from seesay import Checker
from seesay.datasets.labelled import LabelledPair, read_labelled
from seesay.datasets.published.flickr import captions
from seesay.training.evaluation import evaluate
from seesay.training.synthetic.corpus import Corpus
from seesay.training.synthetic.synthesis import Synthesiser

PAIRS, HELD_OUT = 500, 1500


def corrected(data):
    dev, test = (
        read_labelled(data / f"corrected_{s}.jsonl", data / "images") for s in ("dev", "test")
    )
    return random.Random(0).sample(dev, PAIRS), test[:HELD_OUT]


def lone_captions(data):
    known, unseen = captions(data, "train"), captions(data, "test")
    photos = random.Random(0).sample(sorted(known), PAIRS)
    synthesiser, test = Synthesiser(Corpus(list(known.values())), unseen, 0), []
    for photo, (text, *_) in unseen.items():
        for false in synthesiser.replaced(photo, text):
            test += [
                LabelledPair(photo, text, "supported"),
                LabelledPair(photo, false.text, "contradicted"),
            ]
    return [LabelledPair(photo, known[photo][0], "true") for photo in photos], test


def main():
    tasks = {"corrected": corrected, "captions": lone_captions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the SNLI-VE folder")
    parser.add_argument("task", choices=tasks)
    options, for_train = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        training, test = tasks[options.task](options.data.resolve())
        with (folder / "pairs.csv").open("w", newline="", encoding="utf-8") as table:
            rows = [(pair.photo, pair.text, pair.label) for pair in training]
            csv.writer(table).writerows([("image", "sentence", "label"), *rows])
        command = ["train", "--train", folder / "pairs.csv", "--out", folder / "model", *for_train]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "seesay", *command], check=True)
        seconds = time.perf_counter() - start
        print(f"{options.task}: {seconds:.0f} s, features included")
        for name, model in (("shipped", None), ("adapted", folder / "model")):
            scores = evaluate(Checker(model, quick="--quick" in for_train), test)
            print(
                f"{name}: {scores.accuracy:.1%} of {len(test):,} held-out rows;"
                f" blank photo {scores.no_photo_accuracy:.1%}"
            )


if __name__ == "__main__":
    main()
