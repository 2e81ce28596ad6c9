"""`seesay train` on 500 labelled pairs: the whole command's time, and held-out accuracy.

corrected: 500 rows of e-SNLI-VE's dev split, scored on its test split.
captions:  500 Flickr8k training photos with one true caption each, scored on the test photos'
           captions and on false sentences made from those by rule.
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from seesay.backbones.backbone import Backbone
from seesay.checking.head import Head
from seesay.datasets.labelled import LabelledPair, read_labelled
from seesay.datasets.published.flickr import captions
from seesay.training.evaluation import blank_photo
from seesay.training.head.examples import BY_LABEL, SUPPORTED, Example
from seesay.training.head.features import FeatureCache
from seesay.training.head.model_folder import load_head
from seesay.training.head.objective import predict
from seesay.training.head.rows import tabulate
from seesay.training.synthetic.corpus import Corpus
from seesay.training.synthetic.synthesis import Synthesiser

PAIRS = 500


def corrected(data):
    dev, test = (
        read_labelled(data / f"corrected_{s}.jsonl", data / "images") for s in ("dev", "test")
    )
    examples = [Example(pair.photo, pair.text, BY_LABEL[pair.label], "") for pair in test]
    return random.Random(0).sample(dev, PAIRS), examples


def lone_captions(data):
    known, unseen = captions(data, "train"), captions(data, "test")
    photos = random.Random(0).sample(sorted(known), PAIRS)
    synthesiser, test = Synthesiser(Corpus(list(known.values())), unseen, 0), []
    for photo, (text, *_) in unseen.items():
        for false in synthesiser.replaced(photo, text):
            test += [Example(photo, text, SUPPORTED, ""), false]
    return [LabelledPair(photo, known[photo][0], "true") for photo in photos], test


def accuracy(model, examples, features, binary):
    network = load_head(Head(model).folder)
    rows = tabulate(examples, features, network.evidence)
    probabilities = predict(network.reader, rows).softmax(1)
    said = (probabilities[:, 0] < 0.5) * 2 if binary else probabilities.argmax(1)
    return rows.allowed.gather(1, said[:, None]).float().mean().item()


def main():
    tasks = {"corrected": corrected, "captions": lone_captions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the SNLI-VE folder")
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--cache", type=Path, required=True, help="features of the held-out rows")
    parser.add_argument("--warm", action="store_true", help="train from that cache too")
    options, for_train = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        training, test = tasks[options.task](options.data.resolve())
        with (folder / "pairs.csv").open("w", newline="", encoding="utf-8") as table:
            rows = [(pair.photo, pair.text, pair.label) for pair in training]
            csv.writer(table).writerows([("image", "sentence", "label"), *rows])
        command = ["train", "--train", folder / "pairs.csv", "--out", folder / "model", *for_train]
        command += ["--cache", options.cache] if options.warm else []
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "seesay", *command], check=True)
        seconds = time.perf_counter() - start
        print(
            f"{options.task}: {seconds:.0f} s, features {'cached' if options.warm else 'included'}"
        )

        (folder / "blank.png").write_bytes(blank_photo())
        blind = [replace(example, premise=folder / "blank.png") for example in test]
        features, binary = FeatureCache(options.cache, Backbone()), options.task != "corrected"
        for name, model in (("shipped", None), ("adapted", folder / "model")):
            seen, unseen = (accuracy(model, rows, features, binary) for rows in (test, blind))
            print(f"{name}: {seen:.1%} of {len(test):,} held-out rows; blank photo {unseen:.1%}")


if __name__ == "__main__":
    main()
