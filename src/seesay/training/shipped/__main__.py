"""Rebuilds all that ships: two heads, word vectors and text shortcuts. It resumes after a kill.

python -m seesay.training.shipped ../shared/data/snli_ve
"""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
import typer
import wordfreq
from torch import Tensor, nn

from seesay.backbones import lexicon
from seesay.backbones.backbone import Backbone
from seesay.backbones.shortcuts import save_shortcuts
from seesay.backbones.tokens import normalise
from seesay.checking import head
from seesay.checking.claims import words_of
from seesay.datasets.published import flickr
from seesay.networks.evidence import Evidence
from seesay.networks.head import HeadNetwork
from seesay.training.head.calibration import calibrate
from seesay.training.head.examples import Example
from seesay.training.head.features import FeatureCache
from seesay.training.head.model_folder import save_head
from seesay.training.head.objective import BATCH, batch_loss, score
from seesay.training.head.rows import Rows, tabulate
from seesay.training.head.stand_ins import StandInReader, tabulate_stand_ins
from seesay.training.loop import Recipe, seed_everything, train
from seesay.training.outputs import say, say_epoch
from seesay.training.shipped.curriculum import examples_of
from seesay.training.shipped.shortcuts import fit_shortcuts
from seesay.training.synthetic.corpus import Corpus, is_content

_COMMON_WORDS = 20_000


@dataclass(frozen=True)
class Plan:
    """`shares` is how many times an epoch holds each kind of example."""

    shares: Mapping[str, float]
    epochs: int
    false_alarms: float | None = None  # the share of true dev captions to be contradicted


PLANS = {
    "default": Plan(
        {
            "stand-in": 0.7,
            "snli": 2.5,
            "snli elsewhere": 0.5,
            "caption": 0.7,
            "elsewhere": 0.3,
            "nearby": 0.2,
            "replaced": 0.5,
            "rival": 1,
            "short": 0.5,
            "added": 0.6,
            "extended": 0.3,
            "swapped": 0.7,
            "negated": 1,
            "existence": 0.15,
            "count": 0.5,
            "quote": 1,
            "unknowable": 1,
        },
        epochs=5,
        false_alarms=0.005,
    ),
    "snli-ve": Plan({"stand-in": 1, "snli": 1.5}, epochs=4),
}


def main(data: Path, work: Path = Path("build/shipped"), device: str = "cpu") -> None:
    """Build from the SNLI-VE folder DATA. Features and checkpoints are kept in --work."""
    captions = list(flickr.captions(data, "train").values())
    work.mkdir(parents=True, exist_ok=True)
    if not (fitted := work / "shortcuts-fitted").exists():  # All later features depend on them.
        say("Fitting the text tower's shortcuts")
        save_shortcuts(fit_shortcuts([text for texts in captions for text in texts]))
        fitted.touch()
    features = FeatureCache(work, Backbone(device=device))
    corpus = Corpus(captions)
    training, dev = (examples_of(data, split, corpus) for split in ("train", "dev"))
    evidence = _fit_evidence(training, features)
    _save_words(corpus, features)
    say(f"Gathering evidence for {len(training):,} examples")
    rows, dev_rows = (tabulate(examples, features, evidence) for examples in (training, dev))
    stand_ins = tabulate_stand_ins(flickr.rows_without_photo(data), features, evidence)
    for name, plan in PLANS.items():
        say(f"Training the {name} head")
        network = train_head(plan, evidence, rows, stand_ins, dev_rows, work)
        calibrate(network.reader, dev_rows, plan.false_alarms)
        save_head(network, head.SHIPPED / name, {"plan": asdict(plan)})


def train_head(
    plan: Plan, evidence: Evidence, rows: Rows, stand_ins: Rows, dev: Rows, work: Path
) -> HeadNetwork:
    recipe = Recipe("adamw", 3e-3, 0.2, plan.epochs, "one-cycle", clip=1.0, keep="last")
    seed_everything(recipe.seed)
    network = HeadNetwork()
    network.evidence = evidence
    network.reader.word_scale.fit(rows.word_evidence[rows.word_ids > 0].float())
    network.reader.sentence_scale.fit(rows.sentence_evidence)
    readers = nn.ModuleList([network.reader, StandInReader(network.reader)])
    tables = rows, stand_ins

    def batches(generator: np.random.Generator) -> list[tuple[int, Tensor]]:
        mixed = [
            (source, batch)
            for source, table in enumerate(tables)
            for batch in table.batches(_draw(table, plan.shares, generator), BATCH)
        ]
        return [mixed[index] for index in generator.permutation(len(mixed))]

    # A checkpoint is named for all that went into it, so a changed plan starts afresh.
    described = f"{plan} {recipe} {network} {rows.examples}".encode()
    digest = hashlib.sha256(described + rows.word_evidence.numpy().tobytes()).hexdigest()
    train(
        readers,
        batches,
        lambda _, batch: batch_loss(readers[batch[0]], tables[batch[0]], batch[1]),
        lambda _: score(network.reader, dev),
        recipe,
        checkpoint=work / f"{digest[:16]}.safetensors",
        report=say_epoch,
    )
    return network


def _draw(rows: Rows, shares: Mapping[str, float], generator: np.random.Generator) -> np.ndarray:
    drawn = [
        np.resize(generator.permutation(own), int(share * len(own)))
        for kind, share in shares.items()
        if len(own := np.flatnonzero(rows.kinds == kind))
    ]
    return generator.permutation(np.concatenate(drawn))


def _fit_evidence(examples: Sequence[Example], features: FeatureCache) -> Evidence:
    keys = features.add_photos(sorted({example.premise for example in examples}))[::4]
    # Every thirteenth patch, from a start that moves with the photo, covers the grid evenly.
    photos = [features.photo(key) for key in keys]
    patches = [photo[1 + i % 13 :: 13][:15] for i, photo in enumerate(photos)]
    written = [e.text for e in examples if e.kind in ("caption", "snli")]
    counts = Counter(word for text in written for word in words_of(text) if is_content(word))
    samples = (
        np.stack([photo[0] for photo in photos]),
        np.concatenate(patches),
        features.texts([normalise(text) for text in written]),
        features.words([word for word, _ in counts.most_common(2000)]),
    )
    evidence = Evidence()
    evidence.fit(*(torch.from_numpy(sample).float() for sample in samples))
    return evidence


def _save_words(corpus: Corpus, features: FeatureCache) -> None:
    common = (word for word in wordfreq.top_n_list("en", _COMMON_WORDS) if words_of(word) == [word])
    words = sorted({*common, *(word for word, count in corpus.counts.items() if count > 1)})
    lexicon.save_lexicon(lexicon.SHIPPED, words, features.words(words))


if __name__ == "__main__":
    typer.run(main)
