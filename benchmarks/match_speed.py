"""Fit and link about 1,000 x 1,000 items from 20 pairs, beside POT's entropic fused
Gromov-Wasserstein: in one process, and then each as a command. Needs `pip install POT`.

python benchmarks/match_speed.py DATA
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

# POT otherwise imports PyTorch where it finds it, which would count against it.
os.environ["POT_BACKEND_DISABLE_PYTORCH"] = "1"
EPSILONS = (0.1, 0.05, 0.01)  # POT's default first


def with_pot(left, right, pairs, epsilon):
    """Cosine distances within each side; across them, between the items' cosines to the pairs."""
    import ot

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    left, right = (unit(x - x.mean(axis=0)) for x in (left.astype(float), right.astype(float)))
    across = 1 - unit(left @ left[pairs[:, 0]].T) @ unit(right @ right[pairs[:, 1]].T).T
    plan = ot.gromov.entropic_fused_gromov_wasserstein(
        across, 1 - left @ left.T, 1 - right @ right.T, epsilon=epsilon
    )
    return plan, np.argsort(-plan, axis=1)[:, :5]


def with_seesay(left, right, pairs):
    from seesay import Matcher

    matcher = Matcher().fit(left, right, pairs)
    matcher.links(top=5)
    return (matcher.similarity(),)


def timed(function, *arguments, **keywords):
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - start, result


def in_one_process(draws):
    rivals = {"seesay": (with_seesay,)} | {f"POT, epsilon {e}": (with_pot, e) for e in EPSILONS}
    for name, (function, *settings) in rivals.items():
        runs = [timed(function, d.left, d.right, d.pairs, *settings) for d in draws]
        scores = [d.score(result[0])["mean"] for d, (_, result) in zip(draws, runs, strict=True)]
        seconds = np.median([seconds for seconds, _ in runs])
        print(f"{name}: {seconds:.2f} s, class mAP {np.mean(scores):.3f}", flush=True)


def as_commands(found):
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "left.npy"), found.left)
        np.save(Path(folder, "right.npy"), found.right)
        np.savetxt(Path(folder, "pairs.csv"), found.pairs, "%d", ",")
        match = "-m seesay match left.npy right.npy --pairs pairs.csv --out links.csv".split()  # noqa: SIM905
        commands = {"seesay match": match} | {
            f"a POT script, epsilon {e}": [Path(__file__).resolve(), "--pot", str(e)]
            for e in EPSILONS
        }
        for name, command in commands.items():
            options = {"cwd": folder, "check": True, "capture_output": True}
            runs = [timed(subprocess.run, [sys.executable, *command], **options) for _ in range(3)]
            print(f"{name}: {np.median([seconds for seconds, _ in runs]):.2f} s", flush=True)


def main():
    if sys.argv[1:2] == ["--pot"]:
        pairs = np.loadtxt("pairs.csv", int, delimiter=",")
        _, links = with_pot(np.load("left.npy"), np.load("right.npy"), pairs, float(sys.argv[2]))
        np.savetxt("links.csv", links, "%d", ",")
        return
    from match_data import draw, load, parser

    pascal = load(parser(__doc__).parse_args().data, "pascal")
    draws = [draw(*pascal, 20, number) for number in range(5)]
    in_one_process(draws)
    as_commands(draws[0])


if __name__ == "__main__":
    main()
