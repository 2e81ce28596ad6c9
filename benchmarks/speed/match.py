"""For the speed table: matching beside POT, and suggesting beside k-means."""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

import seesay
from benchmarks.match_data import draw, load
from benchmarks.peers import transport
from benchmarks.peers.transport import with_pot
from benchmarks.speed.bench import SEESAY, run_process, timed
from benchmarks.speed.match_scale import two_views
from benchmarks.speed.table import Row
from seesay.papers.ssm.protocol import Draw

PAIRS = 20
_PEER_SCRIPT = Path(transport.__file__)


def real(bench, name):
    views, classes = load(bench.data, name)
    rows = np.random.default_rng(0).permutation(len(classes))[: bench.count(len(classes), 60)]
    return draw([view[rows] for view in views], classes[rows], PAIRS, 0)


def _tenfold(bench):
    left, right, classes, _, partners = two_views(bench.count(10_000, 60))
    return Draw.of((left, right[partners]), classes, PAIRS, np.random.default_rng(0))


def saved(bench, found):
    """The files of the left and right vectors, and of the pairs."""
    folder = bench.folder()
    left, right, pairs = (folder / name for name in ("left.npy", "right.npy", "pairs.csv"))
    np.save(left, found.left)
    np.save(right, found.right)
    np.savetxt(pairs, found.pairs, "%d", ",")
    return left, right, pairs


def with_seesay(left, right, pairs):
    matcher = seesay.Matcher().fit(left, right, pairs)
    return matcher, matcher.links(top=5)


def match(bench):
    pascal = real(bench, "pascal")
    # Untimed, so it also loads what each side imports on first use.
    ours = with_seesay(pascal.left, pascal.right, pascal.pairs)[0].similarity()
    theirs = with_pot(pascal.left, pascal.right, pascal.pairs)[0]
    ours, theirs = (pascal.score(similarity)["mean"] for similarity in (ours, theirs))
    yield Row("match", "Python", "Pascal: accuracy", "class mAP", ours, "POT", theirs)
    yield from _matches(bench, "Pascal", pascal, times=3)
    yield from _matches(bench, "mfeat", real(bench, "mfeat"))
    yield from _matches(bench, "synthetic", _tenfold(bench), has_peer=False)


def _matches(bench, name, found, *, times=1, has_peer=True):
    name = f"{name}, {len(found.left):,} x {len(found.right):,}"
    arrays, (left, right, pairs) = (found.left, found.right, found.pairs), saved(bench, found)
    out = pairs.with_name("links.csv")
    command = *SEESAY, "match", left, right, "--pairs", pairs, "--out", out
    ways = {
        "Python": (lambda: timed(with_seesay, *arrays), lambda: timed(with_pot, *arrays)),
        "command": (
            lambda: run_process(*command)[0],
            lambda: run_process(_PEER_SCRIPT, left, right, pairs, out)[0],
        ),
    }
    for through, (ours, theirs) in ways.items():
        row = partial(Row, "match", through, name, "s", bench.median(ours, times))
        yield row("POT", bench.median(theirs, times)) if has_peer else row()


def _nearest_to_centres(vectors):
    return KMeans(PAIRS, random_state=0).fit_transform(vectors).argmin(axis=0)


def suggest(bench):
    for name, found in (("Pascal", real(bench, "pascal")), ("synthetic", _tenfold(bench))):
        case = f"{PAIRS} of {len(found.left):,}, {name}"
        ours, theirs = (
            bench.median(partial(timed, choose, found.left), 3)
            for choose in (partial(seesay.suggest, n=PAIRS), _nearest_to_centres)
        )
        yield Row("suggest", "Python", case, "s", ours, "k-means", theirs)
        command = *SEESAY, "suggest", saved(bench, found)[0], "-n", PAIRS
        yield Row("suggest", "command", case, "s", bench.median(partial(run_process, *command))[0])
