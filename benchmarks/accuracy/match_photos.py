"""Photos against their captions, as `seesay match` links them. About five minutes.

python -m benchmarks.accuracy.match_photos DATA
"""

import json
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from benchmarks.match_data import OFFICE_SENTENCES, by_hand, confidence_table, first_links, parser
from seesay import Matcher
from seesay.backbones.configs import SIGLIP2
from seesay.datasets.published.two_views import read_pascal
from seesay.linking.encoders import SIGLIP, Encoders
from seesay.linking.grounding import LEVELS, Grounding

SMALL, RUNS, WIDTH = 40, 50, SIGLIP2.width


def captioned_photos(folder):
    pascal = read_pascal(folder / "pascal_sentences")
    yield "Pascal", pascal.photos, [sentences[0] for sentences in pascal.texts]
    lines = (folder / "coco/photos.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if row["split"] == "test"]
    yield "COCO", [folder / "coco" / r["image"] for r in rows], [r["captions"][0] for r in rows]


def encode(paths, captions):
    """The photos, their captions and the office sentences."""
    texts = [*captions, *OFFICE_SENTENCES]
    encoders, grounding = Encoders(), Grounding(texts)
    vectors = grounding.texts(texts, encoders.texts(texts, SIGLIP))
    return encoders.photos(paths, SIGLIP, grounding)[0], *np.split(vectors, [len(captions)])


def fit(photos, texts, pairs=None):
    plain = photos[:, :WIDTH], texts[:, :WIDTH]
    return Matcher().fit(*plain, pairs, prior=(photos, texts), prior_levels=LEVELS)


def accuracy(photos, texts, random):
    order = random.permutation(len(texts))
    texts, truth = texts[order], np.argsort(order)
    cosines, matcher = photos[:, :WIDTH] @ texts[:, :WIDTH].T, fit(photos, texts)
    found = {
        "cosine": cosines.argmax(axis=1),
        "cosine, Hungarian": linear_sum_assignment(cosines, maximize=True)[1],
        "seesay": matcher.links(1)["right"].fillna(-1),
        "seesay, one-to-one": matcher.links(one_to_one=True)["right"].fillna(-1),
    }
    print("; ".join(f"{name}: {np.mean(rows == truth):.1%}" for name, rows in found.items()))


def confidence(photos, texts, office, random):
    tables = {}
    for count, missing in product((SMALL, len(photos) // 2), (0, 0.5, 1)):
        for run in range(RUNS if count == SMALL else 3):
            order, start = random.permutation(len(photos)), round(missing * count)
            ours, theirs = order[:count], order[start : start + count]
            links = first_links(fit(photos[ours], texts[theirs]), ours, theirs)
            tables[f"{count} photos, {missing:.0%} missing", run] = links
    for run in range(RUNS):
        ours = random.permutation(len(photos))[:SMALL]
        links = first_links(fit(photos[ours], office), ours, np.full(len(office), -1))
        tables[f"{SMALL} photos, office sentences", run] = links
    print(confidence_table(pd.concat(tables)))


def steering(photos, texts, office, random):
    for others, user in product(("own", "others'", "office"), ("honest", "first", "random")):
        if user == "honest" and others != "own":
            continue
        told = []
        for _ in range(RUNS // 2):
            ours, theirs = random.permutation(len(photos))[: 2 * SMALL].reshape(2, -1)
            right = {"own": texts[ours], "others'": texts[theirs], "office": office}[others]
            verdicts = by_hand(fit, photos[ours], right, user, random, ranked_from=0)
            told.append(any(verdicts))
        print(f"{others} texts, {user}: reliable in {sum(told)} of {len(told)} runs", flush=True)


def main():
    random = np.random.default_rng(0)
    for name, paths, captions in captioned_photos(parser(__doc__).parse_args().data):
        print(f"{name}, {len(paths)} photos")
        photos, texts, office = encode(paths, captions)
        accuracy(photos, texts, random)
        confidence(photos, texts, office, random)
        if name == "Pascal":
            steering(photos, texts, office, random)


if __name__ == "__main__":
    main()
