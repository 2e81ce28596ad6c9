"""For the speed table: adapting the shipped head, and training AlignVE beside the plain loop."""

import csv
import random
from collections import defaultdict
from functools import partial

from benchmarks.speed.bench import SEESAY, run_process
from benchmarks.speed.table import Row
from seesay.datasets.labelled import describe, read_labelled


def _read(bench, name):
    return read_labelled(bench.data / "snli_ve" / f"{name}.jsonl", bench.data / "snli_ve/images")


def _table(bench, pairs):
    path = bench.folder() / "pairs.csv"
    with path.open("w", newline="", encoding="utf-8") as table:
        rows = [(pair.photo, pair.text, pair.label) for pair in pairs]
        csv.writer(table).writerows([("image", "sentence", "label"), *rows])
    return path


def _command_seconds(bench, pairs, *options):
    command = *SEESAY, "train", "--train", _table(bench, pairs), *options
    return bench.median(lambda: run_process(*command, "--out", bench.folder()))[0]


def adapt(bench):
    pairs = random.Random(0).sample(_read(bench, "corrected_dev"), bench.count(500, 12))
    for flags in (["--quick"], []):
        seconds = _command_seconds(bench, pairs, *flags)
        yield Row(" ".join(["train", *flags]), "command", describe(pairs), "s", seconds)


def _of_some_photos(pairs, count):
    """Whole photos' rows, since the gain depends on how many rows a photo has."""
    by_photo = defaultdict(list)
    for pair in pairs:
        by_photo[pair.photo].append(pair)
    groups = random.Random(0).sample(list(by_photo.values()), len(by_photo))
    return [pair for group in groups for pair in group][:count]


def alignve(bench):
    from benchmarks.peers.plain_loop import (  # slow to import
        MODEL,
        SETTINGS,
        epoch_seconds,
        random_word_vectors,
    )

    for split in ("snli_ve_train", "snli_ve_dev"):
        pairs = _of_some_photos(_read(bench, split), SETTINGS.batch * bench.count(16, 1))
        plain, fp32, bf16 = bench.median(partial(epoch_seconds, pairs, bench.folder()))
        name = f"an epoch of {describe(pairs)}"
        yield Row("AlignVE", "Python", name, "s", fp32, "the plain loop", plain)
        yield Row("AlignVE", "Python", f"{name}, bf16", "s", bf16, "the plain loop, fp32", plain)
    pairs = pairs[: bench.count(512, 64)]
    options = "--model", MODEL, "--epochs", 1, "--resnet", SETTINGS.resnet
    options += "--vectors", random_word_vectors(pairs, bench.folder())
    name = f"an epoch of {describe(pairs)}, features included"
    yield Row("AlignVE", "command", name, "s", _command_seconds(bench, pairs, *options))
