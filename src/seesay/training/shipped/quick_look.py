"""Training the quick look: the evidence's statistics, the reader, and the gate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from seesay.backbones.tokens import normalise
from seesay.checking.claims import words_of
from seesay.networks.evidence import Evidence
from seesay.networks.head import Gate, Reader
from seesay.training.head.examples import Example
from seesay.training.head.features import FeatureCache
from seesay.training.head.objective import BATCH, batch_loss, predict, reading, score
from seesay.training.head.rows import MAX_WORDS, Rows, word_table
from seesay.training.head.stand_ins import StandInReader
from seesay.training.loop import Recipe, seed_everything, train
from seesay.training.outputs import say_epoch
from seesay.training.shipped.mixtures import Mixture, checkpoint_for
from seesay.training.synthetic.corpus import is_content


def fit_evidence(examples: Sequence[Example], features: FeatureCache) -> Evidence:
    keys = features.add_photos(sorted({example.premise for example in examples}))[::4]
    # Every thirteenth patch, from a start that moves with the photo, covers the grid evenly.
    photos = [features.photo(key) for key in keys]
    patches = [photo[1 + i % 13 :: 13][:15] for i, photo in enumerate(photos)]
    written = [e.text for e in examples if e.kind in ("caption", "snli", "described")]
    counts = Counter(word for text in written for word in words_of(text) if is_content(word))
    samples = (
        np.stack([photo[0] for photo in photos]),
        np.concatenate(patches),
        features.texts([normalise(text) for text in written]),
        features.words([word for word, _ in counts.most_common(2000)]),
    )
    evidence = Evidence(photos[0].shape[1])
    evidence.fit(*(torch.from_numpy(sample).float() for sample in samples))
    return evidence


def train_reader(mixture: Mixture, tables: Sequence[Rows], dev: Rows, work: Path) -> Reader:
    """`tables` are the rows with photos, and then any with stand-ins."""
    rows = tables[0]
    recipe = Recipe("adamw", 3e-3, 0.2, mixture.epochs, "one-cycle", clip=1.0, keep="last")
    seed_everything(recipe.seed)
    reader = Reader(rows.topics.shape[1])
    rows.fit_scales(reader)
    readers = nn.ModuleList([reader, StandInReader(reader)])

    def batches(generator: np.random.Generator) -> list[tuple[int, Tensor]]:
        mixed = [
            (source, batch)
            for source, table in enumerate(tables)
            for batch in table.batches(mixture.draw(table, generator), BATCH)
        ]
        return [mixed[index] for index in generator.permutation(len(mixed))]

    def loss(_: nn.Module, drawn: tuple[int, Tensor]) -> Tensor:
        source, batch = drawn
        return batch_loss(reading(readers[source], tables[source]), tables[source], batch)

    train(
        readers,
        batches,
        loss,
        lambda _: score(predict(reading(reader, dev), dev), dev.allowed),
        recipe,
        checkpoint=checkpoint_for(work, rows, mixture, recipe, reader),
        report=say_epoch,
    )
    return reader


def train_gate(labels: Mapping[str, bool], evidence: Evidence, features: FeatureCache) -> Gate:
    """`labels` says of each text whether it is checkable. A twentieth of them are held out."""
    worded = {text: own for text in labels if 0 < len(own := words_of(text)) <= MAX_WORDS}
    id_of, vectors = word_table(sorted({word for own in worded.values() for word in own}), features)
    ids = [torch.tensor([id_of[word] for word in own]) for own in worded.values()]
    sentences = torch.from_numpy(features.texts([normalise(text) for text in worded])).float()
    meanings, topics = evidence.meanings(vectors), evidence.topics(sentences)
    truth = torch.tensor([labels[text] for text in worded]).float()
    recipe = Recipe("adamw", 2e-3, 0.2, 8, "one-cycle", clip=1.0, keep="last")
    seed_everything(recipe.seed)
    gate, order = Gate(topics.shape[1]), torch.randperm(len(truth))
    held_out, kept = order[: len(order) // 20], order[len(order) // 20 :]

    def logits(batch: Tensor) -> Tensor:
        own = [ids[index] for index in batch.tolist()]
        words = meanings[nn.utils.rnn.pad_sequence(own, batch_first=True)]
        return gate(words, topics[batch], torch.tensor([len(row) for row in own]))

    def loss(_: nn.Module, batch: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(logits(batch), truth[batch])

    def validate(_: nn.Module) -> tuple[float, float]:
        right = (logits(held_out) > 0) == truth[held_out]
        return loss(gate, held_out).item(), right.float().mean().item()

    def batches(generator: np.random.Generator) -> Sequence[Tensor]:
        return kept[generator.permutation(len(kept))].split(BATCH)

    train(gate, batches, loss, validate, recipe, report=say_epoch)
    return gate
