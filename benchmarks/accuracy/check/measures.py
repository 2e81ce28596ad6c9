"""Small statistics that several measures share."""

from zlib import crc32

import numpy as np
from sklearn.metrics import roc_auc_score

SAMPLED_PHOTOS = 300


def of_sampled_photos(rows):
    """The rows of some photos, chosen by their names alone, where all would take long."""
    names = sorted({row["image"].name for row in rows}, key=lambda name: crc32(name.encode()))
    chosen = set(names[:SAMPLED_PHOTOS])
    return [row for row in rows if row["image"].name in chosen]


def share(answers, label):
    """None for a rival that gives no labels."""
    return answers[0].label and np.mean([answer.label == label for answer in answers])


def auc(true, false):
    truth = [1] * len(true) + [0] * len(false)
    return roc_auc_score(truth, [answer.support for answer in (*true, *false)])


def both_sides(judge, rows):
    return [judge([(row["image"], row[side]) for row in rows]) for side in ("true", "false")]


def mean_of_kinds(rows, values):
    kinds, values = np.array([row["kind"] for row in rows]), np.array(values)
    return np.mean([values[kinds == kind].mean() for kind in set(kinds)])


def wins(true, false):
    """A tie counts half, so that a judge who answers the same to all gets 50%."""
    return [(np.sign(t.support - f.support) + 1) / 2 for t, f in zip(true, false, strict=True)]


def weakest_word(answer):
    return min(answer.words, key=lambda word: word["support"])


def overlaps(word, start, end):
    return word["start"] < end and word["end"] > start
