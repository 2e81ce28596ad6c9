"""For the speed table: the checker beside `transformers`."""

from functools import cache, partial
from pathlib import Path

from benchmarks.speed.bench import SEESAY, run_process, timed
from benchmarks.speed.table import Row, has_vnni
from seesay.backbones.siglip import REPOSITORY, REVISION

PEER = "transformers"
_PEER_SCRIPT = Path(__file__).parents[1] / "peers" / "cosine.py", REPOSITORY, REVISION


def check(bench):
    from benchmarks.peers.cosine import Peer  # slow to import

    peer = Peer(REPOSITORY, REVISION)
    peer.cosines(bench.usual.rows[:1])

    @cache
    def peer_rate(rows):
        return len(rows) / bench.median(partial(timed, peer.cosines, rows))

    for case in bench.cases():
        ours, theirs = bench.checking_rate(case), peer_rate(case.rows[: case.sample])
        yield Row(
            "check", "Python", str(case), "pairs/s", ours, PEER, theirs, 6 if has_vnni() else 3
        )

    def one_at_a_time():
        checker, rows = bench.new_checker(), bench.usual.rows[: bench.count(8)]
        ours = sum(timed(checker.check, photo, text) for photo, (text,) in rows)
        theirs = sum(timed(peer.cosines, [row]) for row in rows)
        return 1000 * ours / len(rows), 1000 * theirs / len(rows)

    ours, theirs = bench.median(one_at_a_time)
    yield Row("check", "Python", "a single pair", "ms", ours, PEER, theirs)
    yield from _commands(bench, "a single pair", *bench.usual.rows[0])
    large = bench.large_photos.rows[0][0], bench.long_captions.rows[0][1]
    yield from _commands(bench, "12 megapixels, 200 words", *large)


def _commands(bench, name, photo, sentences):
    ours = bench.median(partial(run_process, *SEESAY, "check", photo, " ".join(sentences)))
    theirs = bench.median(partial(run_process, *_PEER_SCRIPT, photo, *sentences))
    yield Row("check", "command", name, "s", ours[0], PEER, theirs[0], 3)
    yield Row("check", "command", f"{name}: peak memory", "GB", ours[1], PEER, theirs[1], limit=1.2)
