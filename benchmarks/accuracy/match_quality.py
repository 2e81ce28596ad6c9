"""Does the matcher know how well it did, on vectors? About a quarter of an hour.

python -m benchmarks.accuracy.match_quality DATA [--parts confidence luck steering]
"""

from itertools import product

import numpy as np
import pandas as pd

from benchmarks.match_data import by_hand, confidence_table, draw, first_links, load, parser
from seesay import Matcher
from seesay.matching.space import FEWEST_PAIRS

PAIRS = 20


def fit(left, right, pairs):
    return Matcher().fit(left, right, pairs)


def report(name, verdicts):
    print(f"{name}: reliable in {sum(verdicts)} of {len(verdicts)} runs", flush=True)


def confidence(folder, _random):
    pascal, classes = load(folder, "pascal")
    resnet = np.load(folder / "pascal_sentences/image_resnet50.npy")
    sets = {
        "Pascal": (pascal, classes),
        "two photo models": ((pascal[0], resnet), classes),
        "mfeat": load(folder, "mfeat"),
    }
    tables = {}
    for name, pools in product(sets, ("aligned", "half", "disjoint")):
        verdicts = []
        for number in range(5 if name == "mfeat" else 20):
            found = draw(*sets[name], PAIRS, number, pools)
            matcher = fit(found.left, found.right, found.pairs)
            tables[f"{name}, {pools}", number] = first_links(matcher, *found.sources)
            verdicts.append(matcher.quality_.reliable)
        report(f"{name}, {pools}", verdicts)
    print(confidence_table(pd.concat(tables)))


def luck(folder, random):
    def with_random_pairs(left, right):
        pairs = np.column_stack([random.permutation(len(left))[:PAIRS] for _ in range(2)])
        return fit(left, right, pairs).quality_.reliable

    pascal = load(folder, "pascal")[0]
    report("Pascal, meaningless pairs", [with_random_pairs(*pascal) for _ in range(40)])
    spaces = (random.normal(size=(2, 300, 64)) for _ in range(100))
    report("Unrelated random spaces", [with_random_pairs(*pools) for pools in spaces])


def steering(folder, random):
    """On 300 of Pascal's items. A run counts if it is told "reliable" after any of its pairs."""
    photos, texts = load(folder, "pascal")[0]
    cases = [("texts", "honest"), *product(("texts", "noise"), ("first", "random"))]
    for right_side, user in cases:
        told = []
        for _ in range(20):
            rows = random.permutation(len(photos))[:300]
            right = texts[rows] if right_side == "texts" else random.normal(size=(300, 64))
            told.append(any(by_hand(fit, photos[rows], right, user, random, FEWEST_PAIRS)))
        report(f"Photos against {right_side}, {user}", told)


def main():
    parts = {part.__name__: part for part in (confidence, luck, steering)}
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    asked = options.parse_args()
    for name in asked.parts:
        parts[name](asked.data, np.random.default_rng(0))


if __name__ == "__main__":
    main()
