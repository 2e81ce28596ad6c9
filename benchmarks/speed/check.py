"""For the speed table: each look beside its peer in `transformers`."""

from functools import partial

from benchmarks.speed.bench import SEESAY, run_process, timed
from benchmarks.speed.table import Row


def _rates(bench, case, peer, *, quick):
    """Pairs a second of both. They take turns, so that a slow minute slows both."""
    sentences = [(photo, text) for photo, texts in case.rows for text in texts]

    def seconds():
        checker = bench.new_checker(quick=quick)
        return timed(list, checker.check_many(case.pairs)), timed(peer.scores, sentences)

    return len(case.rows) / bench.median(seconds)


def _look(bench, cases, peer, module, name, *, quick):
    feature, flags = ("quick look", ["--quick"]) if quick else ("default", [])
    peer.scores([bench.warm_up])
    for case in cases:
        ours, theirs = _rates(bench, case, peer, quick=quick)
        yield Row(feature, "Python", str(case), "pairs/s", ours, name, theirs)
    [(photo, [text])] = bench.usual.rows[:1]
    commands = (*SEESAY, "check", *flags), ("-m", f"benchmarks.peers.{module}")
    ours, theirs = bench.median(lambda: [run_process(*own, photo, text) for own in commands])
    row = partial(Row, feature, "command")
    yield row("one pair, from start to exit", "s", ours[0], name, theirs[0])
    yield row("its peak memory", "GB", ours[1], name, theirs[1])


def quick(bench):
    from benchmarks.peers.cosine import Cosine  # slow to import

    cases = bench.usual, bench.five_a_photo, bench.new_words, bench.large_photos
    yield from _look(bench, cases, Cosine(), "cosine", "the cosine", quick=True)


def default(bench):
    from benchmarks.peers.smolvlm import SmolVlm  # slow to import

    cases = bench.usual.part(4), bench.five_a_photo.part(4), bench.descriptions
    yield from _look(bench, cases, SmolVlm(), "smolvlm", "SmolVLM", quick=False)
