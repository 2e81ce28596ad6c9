"""The checker's accuracy, calibration and false alarms. None of these rows was trained on.

python -m benchmarks.accuracy.check ../shared/data snli-ve pascal [--model NAME] [--exact]
"""

import argparse
import json
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from seesay import Checker
from seesay.checking import LABELS
from seesay.datasets.published import flickr
from seesay.training.evaluation import evaluate

BLANK = np.full((8, 8), 128, np.uint8)


def read_rows(path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return [row | {"image": path.parent / row["image"]} for row in rows]


def shares(verdicts):
    labels = [verdict.label for verdict in verdicts]
    return ", ".join(f"{labels.count(label) / len(labels):.1%} {label}" for label in LABELS)


def snli_ve(checker, data):
    folder = data / "snli_ve"
    test = flickr.snli_pairs(folder, "test")
    scores = evaluate(checker, test)
    low, high = scores.interval
    print(f"SNLI-VE test: {scores.accuracy:.1%} ({low:.1%} to {high:.1%}) of {scores.rows} rows")
    print(f"  with a blank photo: {scores.no_photo_accuracy:.1%}")
    print(f"  with another photo: {scores.swapped_photo_accuracy:.1%}")
    print(f"  calibration error: {scores.calibration_error:.3f}")
    train = [(pair.text, pair.label) for pair in flickr.snli_pairs(folder, "train")]
    train += [(text, label) for _, text, label in flickr.rows_without_photo(folder)]
    wording = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(max_iter=500))
    wording.fit(*zip(*train, strict=True))
    alone = wording.score([pair.text for pair in test], [pair.label for pair in test])
    print(f"  a model of the wording alone: {alone:.1%}")


def pascal(checker, data):
    rows = read_rows(data / "pascal_sentences" / "pairs.jsonl")
    random = np.random.default_rng(0)

    def other(index):
        return rows[(index + random.integers(1, len(rows))) % len(rows)]

    singles = [(i, row["image"], text) for i, row in enumerate(rows) for text in row["sentences"]]
    joined = [" ".join(f"{text.rstrip('. ')}." for text in row["sentences"]) for row in rows]
    photos = [row["image"] for row in rows]
    cases = {
        "true captions": [(photo, text) for _, photo, text in singles],
        "on a random other photo": [(other(i)["image"], text) for i, _, text in singles],
        "on a blank photo": [(BLANK, text) for _, _, text in singles],
        "a photo's five joined": list(zip(photos, joined, strict=True)),
    }
    for name, pairs in cases.items():
        print(f"Pascal, {name}: {shares(checker.check_many(pairs))}", flush=True)
    spoilt = [f"{text} {other(i)['sentences'][0]}" for i, text in enumerate(joined)]
    verdicts = list(checker.check_many(zip(photos, spoilt, strict=True)))
    named = [
        verdict.suspect is not None and verdict.suspect.start > len(text)
        for verdict, text in zip(verdicts, joined, strict=True)
    ]
    print(f"Pascal, five joined and one from another photo: {shares(verdicts)}")
    print(f"  the suspect word is in that one: {np.mean(named):.1%}")


def run(parts):
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--model")
    parser.add_argument("--exact", action="store_true")
    arguments = parser.parse_args()
    checker = Checker(arguments.model, exact=arguments.exact)
    for part in arguments.parts:
        parts[part](checker, arguments.data)


if __name__ == "__main__":
    run({"snli-ve": snli_ve, "pascal": pascal})
