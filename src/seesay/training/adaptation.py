"""Adapting a trained head to a user's own labelled pairs, or to true captions alone."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from seesay.errors import InputError, needs_extra

with needs_extra("train", "Training"):
    from torch import Tensor

from seesay.backbones.backbone import Backbone
from seesay.checking.claims import split_claims
from seesay.checking.head import Head, find_model, is_paper_model
from seesay.datasets.labelled import LabelledPair, digest
from seesay.files import StrPath
from seesay.networks.head import HeadNetwork
from seesay.training.evaluation import refuse_unreadable
from seesay.training.head.examples import BY_LABEL, CONTRADICTED, NOT_SUPPORTED, SUPPORTED, Example
from seesay.training.head.features import FeatureCache
from seesay.training.head.model_folder import load_head, save_head
from seesay.training.head.objective import batch_loss, predict, score
from seesay.training.head.rows import MAX_WORDS, Rows, tabulate
from seesay.training.loop import Recipe, best_epoch, train
from seesay.training.outputs import (
    CHECKPOINT,
    PASSING_FEATURES,
    claim_folder,
    discard_features,
    say,
    say_epoch,
)
from seesay.training.synthetic.corpus import Corpus, is_content
from seesay.training.synthetic.synthesis import Synthesiser

# On a few dozen dev rows, the most accurate epoch is mostly the luckiest.
RECIPE = Recipe(
    "adamw",
    rate=3e-4,
    weight_decay=0.05,
    epochs=12,
    schedule="one-cycle",
    clip=1.0,
    keep="lowest-loss",
)
_BATCH = 32
_SURE = 0.8  # how firmly the first head must contradict a moved sentence for that to be kept

Pairs = Sequence[LabelledPair]


@dataclass(frozen=True)
class Adaptation:
    """Accuracies on the dev rows. `epoch` is 0 if none lowered the loss, and nothing changed."""

    before: float
    after: float
    epoch: int


def adapt(
    training: Pairs,
    dev: Pairs,
    out: Path,
    *,
    start: StrPath = "default",
    cache: Path | None = None,
    device: str = "cpu",
    **recipe_changes: Any,
) -> Adaptation:
    """Train on from the head `start`, into the folder `out`. The backbone stays frozen."""
    refuse_unreadable((*training, *dev))
    if is_paper_model(find_model(start)):
        raise InputError(f"{start} is a model of the AlignVE paper: only a head can be adapted")
    recipe, first = replace(RECIPE, **recipe_changes), Head(start)
    if out.exists() and out.samefile(first.folder):
        raise InputError(f"{out} is the model to start from: choose another folder for the output")
    network, backbone = load_head(first.folder), Backbone(device=device)
    own, held_out = _examples(training, dev, backbone, recipe.seed)
    claim_folder(out)
    features = FeatureCache(cache or out / PASSING_FEATURES, backbone)
    moved = list(_moved(own, recipe.seed))
    rows = tabulate(own + moved, features, network.evidence)
    dev_rows = tabulate(held_out, features, network.evidence)
    del features  # closes its file, so that it can be discarded
    chosen = _worth_training_on(rows, network)

    def batches(generator: np.random.Generator) -> list[Tensor]:
        by_length = rows.batches(generator.permutation(chosen), _BATCH)
        return [by_length[index] for index in generator.permutation(len(by_length))]

    loss_before, before = score(network.reader, dev_rows)
    say(f"before: dev loss {loss_before:.3f}, dev accuracy {before:.1%}")
    history = train(
        network.reader,
        batches,
        lambda reader, batch: batch_loss(reader, rows, batch),
        lambda reader: score(reader, dev_rows),
        recipe,
        checkpoint=out / CHECKPOINT,
        data=f"{first.digest} {backbone.towers.name} {digest(training)} {digest(dev)}",
        report=say_epoch,
    )
    best = best_epoch(history, recipe.keep)
    result = Adaptation(before, best.accuracy, best.number)
    if best.loss >= loss_before:
        say("No epoch did better on the dev rows, so the model is saved unchanged.")
        network, result = load_head(first.folder), Adaptation(before, before, 0)
    notes = {"from": first.digest, "rows": len(training), "recipe": asdict(recipe)}
    save_head(network, out, {"adapted": notes | asdict(result)})
    discard_features(out)
    say(f"dev accuracy: {result.before:.1%} before, {result.after:.1%} after")
    return result


def _examples(
    training: Pairs, dev: Pairs, backbone: Backbone, seed: int
) -> tuple[list[Example], list[Example]]:
    labels = {pair.label for pair in (*training, *dev)}
    # A sentence marked false may be contradicted, or only impossible to confirm.
    allowed = BY_LABEL if "unclear" in labels else BY_LABEL | {"contradicted": NOT_SUPPORTED}
    if all(pair.label != "supported" for pair in training):
        raise InputError("no training row is labelled true: the model would learn to doubt all")
    corpus = _corpus_of(_captions(training))

    def of(pairs: Pairs, name: str) -> list[Example]:
        examples, too_long = [], 0
        for pair in pairs:
            claims = split_claims(pair.text, backbone.tokenizer.count)
            if pair.label == "supported":  # Only then is each claim's label known.
                examples += [Example(pair.photo, c.sentence, SUPPORTED, "own") for c in claims]
            elif sum(len(claim.words) for claim in claims) <= MAX_WORDS:
                examples.append(Example(pair.photo, pair.text, allowed[pair.label], "own"))
            else:
                too_long += 1
        if too_long:
            say(f"{too_long:,} {name} rows are left out: not true, and over {MAX_WORDS} words long")
        if all(example.allowed == SUPPORTED for example in examples):
            made = list(_false_sentences(examples, Synthesiser(corpus, _captions(pairs), seed)))
            if not made:
                raise InputError(
                    f"the {name} sentences are all true, and too few or too alike to make false"
                    " ones from: add photos, or label some false sentences"
                )
            say(f"Every {name} sentence is true, so {len(made):,} false ones were made from them.")
            examples += made
        return examples

    return of(training, "training"), of(dev, "dev")


def _captions(pairs: Pairs) -> dict[Path, list[str]]:
    captions = defaultdict(list)
    for pair in pairs:
        captions[pair.photo].append(pair.text)
    return captions


class _LoneCaptions(Corpus):
    """With one caption a photo, nothing shows which words a second writer would leave out."""

    def agreement(self, word: str) -> float:
        return float(is_content(word))


def _corpus_of(captions: Mapping[Path, Sequence[str]]) -> Corpus:
    several = np.median([len(texts) for texts in captions.values()]) > 1
    return (Corpus if several else _LoneCaptions)(list(captions.values()))


def _false_sentences(true: Sequence[Example], synthesiser: Synthesiser) -> Iterator[Example]:
    """About one for each true sentence: half with a word changed, half put on another photo."""
    for index, example in enumerate(true):
        if index % 2:
            yield from synthesiser.replaced(example.premise, example.text)
        elif index % 4:
            yield from synthesiser.nearby(example.text)
        else:
            yield from synthesiser.elsewhere(example.text, "elsewhere")


def _moved(examples: Sequence[Example], seed: int) -> Iterator[Example]:
    """Sentences on other photos, so that the head cannot learn to judge by their wording alone."""
    choose, photos = random.Random(seed).choice, [example.premise for example in examples]
    known = {(example.premise, example.text) for example in examples}
    for example in examples:
        if example.allowed == SUPPORTED and (photo := choose(photos), example.text) not in known:
            yield Example(photo, example.text, CONTRADICTED, "moved")


def _worth_training_on(rows: Rows, network: HeadNetwork) -> np.ndarray:
    """A moved sentence may be true by chance, so it counts only where the first head is sure."""
    is_sure = predict(network.reader, rows).softmax(1)[:, 2].numpy() > _SURE
    return np.flatnonzero(is_sure | [example.kind != "moved" for example in rows.examples])
