"""What the matching benchmarks share: the data sets, and pools of different make-up."""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from seesay.datasets.published.two_views import read_pascal, read_wikipedia
from seesay.matching.steering import OFFERS
from seesay.papers.ssm.protocol import Draw

SETS = ("pascal", "mfeat", "wikipedia", "snareseq")
POOLS = ("aligned", "half", "disjoint", "lopsided", "smaller", "wrong pairs")
OFFICE_SENTENCES = [
    f"The {subject} {state}."
    for subject, state in product(
        (
            "tax return",
            "grant report",
            "travel claim",
            "supplier's offer",
            "rota",
            "memo",
            "survey",
            "licence",
        ),
        (
            "needs two signatures",
            "is late again",
            "goes out on Monday",
            "was never filed",
            "must be shorter",
        ),
    )
]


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
    """half: half the items have partners. disjoint: only the known pairs do. lopsided: the right
    pool has 30% of the classes. smaller: it has a quarter of the items. wrong pairs: one in ten.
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
        "half": (rows[: 2 * len(rows) // 3], rows[len(rows) // 3 :]),
        "disjoint": (rows[: half + count], rows[half:]),
        "lopsided": (rows, rows[np.isin(classes[rows], kinds[: max(2, len(kinds) * 3 // 10)])]),
        "smaller": (rows, rows[: len(rows) // 4]),
    }
    return Draw.of(views, classes, count, random, chosen[pools])


def first_links(matcher, left_sources, right_sources):
    """Each unpaired left item's first link, and how it agrees with the rows they came from."""
    links = matcher.links(top=1).query("not known")
    own, is_linked = left_sources[links["left"]], links["right"].notna()
    chosen = right_sources[links["right"].fillna(0).to_numpy(int)]
    facts = {"is_right": own == chosen, "has_partner": np.isin(own, right_sources)}
    return links.assign(is_linked=is_linked, **facts)


def confidence_table(links):
    """A row for each case, which is the first level of the index."""

    def summary(case):
        linked, row = case[case["is_linked"]], {"items": len(case)}
        for level in (0.25, 0.5, 0.9):
            above = linked.loc[linked["confidence"] > level, "is_right"]
            row |= {f"above {level}": len(above), f"right {level}": above.mean()}
        for name, has_partner in (("none found", False), ("none wrongly", True)):
            row[name] = 1 - case.loc[case["has_partner"] == has_partner, "is_linked"].mean()
        return pd.Series(row)

    return links.groupby(level=0, sort=False).apply(summary).round(3).to_string()


def by_hand(fit, left, right, user, random, ranked_from, count=20):
    """Whether the match is called reliable, after each pair. Row n's true partner is row n.

    The user is "honest", or takes the "first" or a "random" one of the matcher's offers.
    """
    pairs, matcher = [], None if ranked_from else fit(left, right, [])
    for row in random.permutation(len(left))[:count]:
        offers = (
            np.argsort(-matcher.similarity([row])[0]) if matcher else random.permutation(len(right))
        )
        picks = {"honest": row, "first": offers[0], "random": offers[random.integers(OFFERS)]}
        pairs.append((row, picks[user]))
        if len({partner for _, partner in pairs}) >= ranked_from:
            matcher = fit(left, right, pairs)
            yield matcher.quality_.reliable
