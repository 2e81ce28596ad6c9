"""The matcher's peer: POT's entropic fused Gromov-Wasserstein.

Its settings are the best of 15 that were tried on other draws of Pascal. At its defaults, and
ranking by the plan itself, it scores far less.

python -m benchmarks.peers.transport LEFT.npy RIGHT.npy PAIRS.csv LINKS.csv
"""

import os
import sys

import numpy as np

# POT otherwise imports PyTorch where it finds it, which would count against it.
os.environ["POT_BACKEND_DISABLE_PYTORCH"] = "1"
import ot


def with_pot(left, right, pairs):
    """Cosine distances within each side; across them, between the items' cosines to the pairs.

    Items are compared after barycentric projection into each other's space.
    """

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    left, right = (unit(x - x.mean(axis=0)) for x in (left.astype(float), right.astype(float)))
    across = 1 - unit(left @ left[pairs[:, 0]].T) @ unit(right @ right[pairs[:, 1]].T).T
    within = 1 - left @ left.T, 1 - right @ right.T
    plan = ot.gromov.entropic_fused_gromov_wasserstein(
        across, *within, epsilon=0.003, alpha=0.99, max_iter=30, tol=1e-6
    )
    similarity = unit(plan @ right) @ right.T + left @ unit(plan.T @ left).T
    return similarity, np.argsort(-similarity, axis=1)[:, :5]


if __name__ == "__main__":
    left, right, pairs, out = sys.argv[1:]
    _, links = with_pot(np.load(left), np.load(right), np.loadtxt(pairs, int, delimiter=","))
    np.savetxt(out, links, "%d", ",")
