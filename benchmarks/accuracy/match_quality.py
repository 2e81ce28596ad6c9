"""Does the matcher know how well it did? `quality_.reliable` and confidence, at 20 known pairs.

python -m benchmarks.accuracy.match_quality DATA
"""

import numpy as np
import pandas as pd

from benchmarks.match_data import draw, load, parser, precision_by_confidence
from seesay import Matcher


def first_links(found):
    matcher = Matcher().fit(found.left, found.right, found.pairs)
    links = matcher.links(top=1).query("not known")
    chosen = found.sources[1][links["right"].fillna(0).to_numpy(int)]
    own = found.sources[0][links["left"]]
    facts = {"correct": own == chosen, "has_partner": np.isin(own, found.sources[1])}
    return matcher.quality_.reliable, links.assign(**facts)


def report(name, verdicts):
    print(f"{name}: reliable in {sum(verdicts)} of {len(verdicts)} draws", flush=True)


def main():
    folder = parser(__doc__).parse_args().data
    pascal = load(folder, "pascal")
    verdicts, tables = zip(*(first_links(draw(*pascal, 20, n)) for n in range(20)), strict=True)
    report("Pascal", verdicts)
    links = pd.concat(tables)
    print(precision_by_confidence(*links.dropna()[["confidence", "correct"]].T.to_numpy(float)))
    print(f'"no partner", though all have one: {links["right"].isna().mean():.1%}')
    links = pd.concat([first_links(draw(*pascal, 20, n, "lopsided"))[1] for n in range(10)])
    lonely = links["right"].isna().groupby(links["has_partner"]).mean()
    print(f'"no partner", lopsided: {lonely[False]:.1%} rightly, {lonely[True]:.1%} wrongly')

    random = np.random.default_rng(0)

    def with_random_pairs(left, right):
        pairs = np.column_stack([random.permutation(len(left))[:20] for _ in range(2)])
        return Matcher().fit(left, right, pairs).quality_.reliable

    report("Pascal, meaningless pairs", [with_random_pairs(*pascal[0]) for _ in range(40)])
    spaces = (random.normal(size=(2, 300, 64)) for _ in range(100))
    report("Unrelated random spaces", [with_random_pairs(*pools) for pools in spaces])
    wikipedia = load(folder, "wikipedia")
    report("Wikipedia", [first_links(draw(*wikipedia, 20, n))[0] for n in range(5)])


if __name__ == "__main__":
    main()
