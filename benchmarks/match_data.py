"""What the matching benchmarks share: the data sets, and pools of different make-up."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from seesay.datasets.published.two_views import read_pascal, read_wikipedia
from seesay.papers.ssm.protocol import Draw

SETS = ("pascal", "mfeat", "wikipedia", "snareseq")
POOLS = ("aligned", "disjoint", "lopsided", "smaller", "wrong pairs")


def parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with pascal_sentences, mfeat and so on")
    return parser


def load(folder, name):
    """Two aligned views and their classes."""
    if name in ("pascal", "wikipedia"):
        found = (
            read_pascal(folder / "pascal_sentences")
            if name == "pascal"
            else read_wikipedia(folder / name)
        )
        return found.features, np.unique(found.classes, return_inverse=True)[1]
    files = {"mfeat": ("pix", "fou", "labels"), "snareseq": ("atac", "rna", "labels")}[name]
    left, right, classes = (np.load(folder / name / f"{file}.npy") for file in files)
    return (left, right), classes


def draw(views, classes, count, number, pools="aligned"):
    """disjoint: only the known pairs have partners. lopsided: the right pool has 30% of the
    classes. smaller: it has a quarter of the items. wrong pairs: one in ten is wrong.
    """
    random = np.random.default_rng([0, count, number])
    if pools in ("aligned", "wrong pairs"):
        found = Draw.of(views, classes, count, random)
        if pools == "wrong pairs":
            wrong = max(1, count // 10)
            free = np.setdiff1d(np.arange(len(classes)), found.pairs[:, 1])
            found.pairs[:wrong, 1] = random.choice(free, wrong, replace=False)
        return found
    rows, kinds = random.permutation(len(classes)), random.permutation(np.unique(classes))
    half = (len(rows) - count) // 2
    chosen = {
        "disjoint": (rows[: half + count], rows[half:]),
        "lopsided": (rows, rows[np.isin(classes[rows], kinds[: max(2, len(kinds) * 3 // 10)])]),
        "smaller": (rows, rows[: len(rows) // 4]),
    }
    return Draw.of(views, classes, count, random, chosen[pools])


def precision_by_confidence(confidence, right):
    links = pd.DataFrame({"confidence": np.asarray(confidence), "right": np.asarray(right, float)})
    bands = pd.cut(
        links["confidence"], [0, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1], include_lowest=True
    )
    summary = links.groupby(bands).agg(
        links=("right", "size"), stated=("confidence", "mean"), right=("right", "mean")
    )
    return summary.round(3).to_string()
