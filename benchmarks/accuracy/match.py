"""Class mAP of the default method and the baselines that see no classes, with rows shuffled.

python -m benchmarks.accuracy.match DATA --sets pascal mfeat --methods structure --draws 20
python -m benchmarks.accuracy.match DATA --sets pascal --methods pot --pairs 20
python -m benchmarks.accuracy.match DATA --pools disjoint lopsided --pairs 20 --draws 5
"""

from itertools import product

import pandas as pd

from benchmarks.match_data import POOLS, SETS, draw, load, parser
from seesay.matching import METHODS
from seesay.papers.ssm.protocol import summarise


def similarity(found, method):
    if method != "pot":
        return found.similarity(method)
    from benchmarks.peers.transport import with_pot

    return with_pot(found.left, found.right, found.pairs)[0]


def main():
    options = parser(__doc__)
    options.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    options.add_argument("--pools", nargs="+", choices=POOLS, default=POOLS[:1])
    options.add_argument(
        "--methods", nargs="+", choices=[*METHODS, "pot"], default=[m for m in METHODS if m != "sm"]
    )
    options.add_argument("--pairs", nargs="+", type=int, default=[6, 20, 50])
    options.add_argument("--draws", type=int, default=20)
    asked = options.parse_args()
    for name, pools in product(asked.sets, asked.pools):
        views, classes = load(asked.data, name)
        rows = []
        for count, number in product(asked.pairs, range(asked.draws)):
            found = draw(views, classes, count, number, pools)
            for method in asked.methods:
                scores = found.score(similarity(found, method))
                rows.append({"pairs": count, "method": method, "draw": number} | scores)
        for count, results in summarise(pd.DataFrame(rows), ["pairs", "method"]).groupby("pairs"):
            cells = (
                f"{row.method} {row.mean:.3f} ±{row.mean_ci:.3f} (top ten {row.top10:.3f})"
                for row in results.itertuples()
            )
            print(f"{name}, {pools}, {count} pairs:", "; ".join(cells), flush=True)


if __name__ == "__main__":
    main()
