"""AlignVE-Grid's training steps beside the plain loop's, with the same weights and optimiser.

The plain loop shuffles rows, loads each row's features, encodes its photo again, and computes on
the padding of the batch's longest sentence. The loops take turns, so each meets the same load.
"""

import time
from collections import Counter
from dataclasses import replace

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy, pad

from benchmarks.alignve_setup import SETTINGS
from seesay.networks.alignve.names import REGIONS
from seesay.networks.alignve.network import Inputs
from seesay.networks.alignve.ragged import Ragged
from seesay.networks.alignve.regions import Regions
from seesay.networks.alignve.words import tokenise
from seesay.papers.alignve.cache import read_regions
from seesay.papers.alignve.rows import TokenisedRows
from seesay.papers.alignve.trainer import Trainer
from seesay.papers.alignve.vocabulary import load_vocabulary

MODEL, CHANNELS, WORD_WIDTH = "alignve-grid", 2048, 300


class Padded(Ragged):
    """Sequences in the usual form: one tensor, padding and all, that every layer computes on."""

    @classmethod
    def of(cls, sequences):
        lengths = torch.tensor([len(sequence) for sequence in sequences])
        length = int(lengths.max())
        rows = [s if len(s) == length else pad(s, (0, 0, 0, length - len(s))) for s in sequences]
        return cls(torch.stack(rows).float(), torch.arange(length) < lengths[:, None], lengths)

    def padded(self):
        return self.values

    def packed(self, padded):
        return padded


def plain_loss(network, rows, chosen):
    photos = [read_regions(rows.files[rows.photos[row]]).features for row in chosen]
    words = [rows.vocabulary.embed(rows.words[row]) for row in chosen]
    inputs = Inputs(Padded.of(photos), torch.arange(len(chosen)), Padded.of(words))
    return cross_entropy(network(inputs)[0], rows.labels[chosen])


def random_word_vectors(pairs, folder):
    """The time depends on the shapes of vectors and features, so no download is needed."""
    words = sorted({token.text for pair in pairs for token in tokenise(pair.text)})
    vectors = np.random.default_rng(0).normal(size=(len(words), WORD_WIDTH)).round(2).astype(str)
    lines = (f"{word} {' '.join(row)}\n" for word, row in zip(words, vectors, strict=True))
    (folder / "words.txt").write_text("".join(lines), "utf-8")
    return str(folder / "words.txt")


def _rows(pairs, folder):
    files = {pair.photo: folder / pair.photo.stem for pair in pairs}
    for file in files.values():
        regions = Regions(torch.rand(REGIONS, CHANNELS).half(), torch.zeros(REGIONS, 4))
        save_file(regions._asdict(), file)
    vocabulary = load_vocabulary(random_word_vectors(pairs, folder), [p.text for p in pairs])
    return TokenisedRows(pairs, vocabulary, files)


def epoch_seconds(pairs, folder):
    """Of the plain loop, of seesay, and of seesay in bfloat16."""
    rows, generator, size = _rows(pairs, folder), np.random.default_rng(0), SETTINGS.batch
    fp32, bf16 = (
        Trainer(MODEL, replace(SETTINGS, bf16=bf16), rows.vocabulary, folder, "cpu")
        for bf16 in (False, True)
    )
    grouped = rows.shuffled(generator, size)
    at_random = np.split(generator.permutation(len(rows)), range(size, len(rows), size))
    loops = (plain_loss, at_random), (fp32.loss, grouped), (bf16.loss, grouped)
    networks = [fp32.new_network(rows) for _ in loops]
    optimisers = [torch.optim.Adam(n.parameters(), 1e-4, fused=True) for n in networks]
    seconds = Counter()
    for step in (0, *range(len(grouped))):
        if not step:  # The first step is taken twice, and timed when all is warm.
            seconds.clear()
        for loop, (loss, batches) in enumerate(loops):
            started = time.perf_counter()
            optimisers[loop].zero_grad()
            loss(networks[loop], rows, batches[step]).backward()
            optimisers[loop].step()
            seconds[loop] += time.perf_counter() - started
    same = (loss(networks[1], rows, grouped[0]) for loss in (fp32.loss, plain_loss))
    torch.testing.assert_close(*same)
    return list(seconds.values())
