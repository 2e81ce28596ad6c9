"""Time, memory and accuracy as the pools grow: synthetic items of 384 dimensions, 20 pairs.

python -m benchmarks.speed.match_scale [--items 1000 100000]
"""

import argparse
import resource
import time

import numpy as np

from seesay import Matcher
from seesay.matching.metrics import mean_average_precision

CLASSES, HIDDEN, WIDTH = 20, 64, 384


def two_views(count):
    """Classes and traits that both sides see, each through its own map and with its own noise."""
    world, items = np.random.default_rng(0), np.random.default_rng(1)
    classes = np.arange(count) % CLASSES
    centres = world.normal(size=(CLASSES, HIDDEN))
    traits = 2.2 * items.normal(size=(count, HIDDEN)) * np.arange(1, HIDDEN + 1) ** -0.4
    views = []
    for _ in range(2):
        own_centres = centres + 0.7 * world.normal(size=centres.shape)
        hidden = own_centres[classes] + traits + 0.7 * items.normal(size=traits.shape)
        view = hidden.astype(np.float32) @ world.normal(size=(HIDDEN, WIDTH)).astype(np.float32)
        view += 12 * items.standard_normal(view.shape, np.float32)
        views.append(view)
    order = items.permutation(count)
    return views[0], views[1][order], classes, classes[order], np.argsort(order)


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--items", nargs="+", type=int, default=[1_000, 100_000])
    for count in options.parse_args().items:
        left, right, left_classes, right_classes, partners = two_views(count)
        known, tested = np.split(np.random.default_rng(2).permutation(count)[:320], [20])
        start = time.perf_counter()
        matcher = Matcher().fit(left, right, np.column_stack([known, partners[known]]))
        fitted = time.perf_counter()
        links = matcher.links(top=5).dropna()
        done = time.perf_counter()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        both_ways = (
            mean_average_precision(
                matcher.similarity(left=tested), left_classes[tested], right_classes
            ),
            mean_average_precision(
                matcher.similarity(right=tested).T, right_classes[tested], left_classes
            ),
        )
        found = (links["right"] == partners[links["left"]]).sum() / count
        print(
            f"{count:,} x {count:,}: fit {fitted - start:.1f} s, links {done - fitted:.1f} s, "
            f"peak {peak:.2f} GB; class mAP {np.mean(both_ways):.3f}, "
            f"partner in the top five {found:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
