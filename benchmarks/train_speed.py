"""One epoch of AlignVE-Grid beside the plain loop, with the same weights, rows and optimiser.

The plain loop shuffles rows, loads each row's features, encodes its photo again, and computes on
the padding. The loops take turns, so that each meets the same load on the machine.
"""

import time
from collections import Counter
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import cross_entropy, pad
from train_setup import SETTINGS, load, make_parser

from seesay.networks.alignve.network import Inputs
from seesay.networks.alignve.ragged import Ragged
from seesay.training.alignve.cache import read_regions
from seesay.training.alignve.trainer import Trainer

BATCH, TURN = 64, 5


class Padded(Ragged):
    """Sequences in the usual form: one tensor, padding and all, that every layer computes on."""

    @classmethod
    def to_length(cls, sequences, length=0):
        lengths = torch.tensor([len(sequence) for sequence in sequences])
        length = max(length, int(lengths.max()))
        rows = [s if len(s) == length else pad(s, (0, 0, 0, length - len(s))) for s in sequences]
        return cls(torch.stack(rows).float(), torch.arange(length) < lengths[:, None], lengths)

    def padded(self):
        return self.values

    def packed(self, padded):
        return padded


def plain_loss(length):
    def loss(network, rows, chosen):
        photos = [read_regions(rows.files[rows.photos[row]]).features for row in chosen]
        words = [rows.vocabulary.embed(rows.words[row]) for row in chosen]
        each = torch.arange(len(chosen))
        inputs = Inputs(Padded.to_length(photos), each, Padded.to_length(words, length))
        return cross_entropy(network(inputs)[0], rows.labels[chosen])

    return loss


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--steps", type=int, help="stop early; by default, a whole epoch")
    options = parser.parse_args()
    splits, vocabulary = load(options)
    bf16, fp32 = (
        Trainer("alignve-grid", settings, vocabulary, options.cache, "cpu")
        for settings in (SETTINGS, replace(SETTINGS, bf16=False))
    )
    rows, generator = bf16.rows(splits["train"]), np.random.default_rng(0)
    grouped = rows.shuffled(generator, BATCH)[: options.steps]
    at_random = np.split(generator.permutation(len(rows)), range(BATCH, len(rows), BATCH))
    longest = max(map(len, rows.words))
    loops = {
        f"plain, padded to the data's longest ({longest})": (plain_loss(longest), at_random),
        "plain, padded to the batch's longest": (plain_loss(0), at_random),
        "seesay": (fp32.loss, grouped),
        "seesay --bf16": (bf16.loss, grouped),
    }
    networks = {name: fp32.new_network(rows) for name in loops}
    optimisers = {n: torch.optim.Adam(networks[n].parameters(), 1e-4, fused=True) for n in loops}
    seconds = Counter()
    for first in range(0, len(grouped), TURN):
        for name, (loss, batches) in loops.items():
            start = time.perf_counter()
            for chosen in batches[first : min(first + TURN, len(grouped))]:
                optimisers[name].zero_grad()
                loss(networks[name], rows, chosen).backward()
                optimisers[name].step()
            seconds[name] += time.perf_counter() - start

    same = [loss(networks["seesay"], rows, grouped[0]) for loss in (fp32.loss, plain_loss(longest))]
    torch.testing.assert_close(*same)
    print(f"{len(grouped)} steps of {BATCH} rows, {torch.get_num_threads()} threads")
    plain = list(seconds.values())[:2]
    for name, taken in seconds.items():
        ratios = " and ".join(f"{other / taken:.1f}x" for other in plain)
        print(f"{name:42} {taken:6.1f} s   {ratios} the two plain loops' speed")


if __name__ == "__main__":
    main()
