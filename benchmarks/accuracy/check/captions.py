"""Short captions: true ones, subtly false ones, and how people rate them."""

import random

import numpy as np
from scipy.stats import kendalltau

from benchmarks.accuracy.check.measures import (
    auc,
    both_sides,
    mean_of_kinds,
    of_sampled_photos,
    share,
    wins,
)
from seesay.checking import LABELS
from seesay.datasets.published import flickr
from seesay.datasets.published.coco import read_rows
from seesay.training.evaluation import calibration_error
from seesay.training.head.examples import changed_words


def snli_ve(judge, data, split):
    if not judge.has_verdicts:  # The rivals have no answer for "unclear".
        return
    pairs = flickr.snli_pairs(data / "snli_ve", split)
    answers = judge([(pair.photo, pair.text) for pair in pairs])
    truth = np.array([LABELS.index(pair.label) for pair in pairs])
    chances = np.array([[answer.probabilities[label] for label in LABELS] for answer in answers])
    yield "SNLI-VE accuracy", np.mean(chances.argmax(1) == truth)
    yield "SNLI-VE calibration error", calibration_error(chances, truth)


def pascal(judge, data, split):
    """Its photos are only ever tested on, so `split` changes nothing."""
    rows = of_sampled_photos(read_rows(data / "pascal_sentences" / "pairs.jsonl"))
    draw = random.Random(0)
    true = judge([(row["image"], text) for row in rows for text in row["sentences"]])
    others = [draw.choice(rows[:n] + rows[n + 1 :]) for n in range(len(rows))]
    moved = judge([(o["image"], row["sentences"][0]) for row, o in zip(rows, others, strict=True)])
    yield "Pascal, true captions: supported", share(true, "supported")
    yield "Pascal, true captions: contradicted", share(true, "contradicted")
    yield "Pascal, on another photo: contradicted", share(moved, "contradicted")


def sugarcrepe(judge, data, split):
    rows = read_rows(data / "coco" / "sugarcrepe.jsonl", split)
    true, false = both_sides(judge, rows)
    yield "SugarCrepe, mean of its kinds", mean_of_kinds(rows, wins(true, false))
    yield "SugarCrepe, each caption alone, AUC", auc(true, false)
    yield "SugarCrepe, true captions: supported", share(true, "supported")
    yield "SugarCrepe, false captions: supported", share(false, "supported")
    if judge.has_verdicts:
        named = [
            np.argmin([word["support"] for word in answer.words])
            in changed_words(row["true"], row["false"])
            for row, answer in zip(rows, false, strict=True)
            if not row["kind"].startswith("swap")
        ]
        yield "SugarCrepe, the changed word named", np.mean(named)


def valse(judge, data, split):
    yield (
        "VALSE",
        np.mean(wins(*both_sides(judge, read_rows(data / "coco" / "valse.jsonl", split)))),
    )


def ratings(judge, data, split):
    """Pascal-50S was used to choose the score's one setting, so Flickr8k-Expert is the test."""
    rows = of_sampled_photos(read_rows(data / "ratings" / "pascal50s.jsonl"))
    better, worse = (
        judge([(row["image"], row["texts"][row["preferred"] ^ other]) for row in rows])
        for other in (0, 1)
    )
    agrees = [b.score > w.score for b, w in zip(better, worse, strict=True)]
    yield "Score on Pascal-50S, mean of its kinds", mean_of_kinds(rows, agrees)
    if split == "test":
        rows = of_sampled_photos(read_rows(data / "ratings" / "flickr8k_expert.jsonl"))
        scores = [answer.score for answer in judge([(row["image"], row["text"]) for row in rows])]
        given = [rating for row in rows for rating in row["ratings"]]
        tau = kendalltau(np.repeat(scores, 3), given, variant="c").statistic
        yield "Score on Flickr8k-Expert, Kendall tau-c", tau
