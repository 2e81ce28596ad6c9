"""Adapting a trained head to a user's own labelled pairs, or to true captions alone."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from seesay.errors import InputError, needs_extra

with needs_extra("train", "Training"):
    from torch import Tensor

from seesay.backbones.backbone import Backbone
from seesay.checking.claims import ClaimText, split_claims
from seesay.checking.engines.networks import load_adapter, load_quick_head, load_second_head
from seesay.checking.folders import ADAPTER_FILE, GRAPHICS_FILE, Settings, open_model
from seesay.datasets.labelled import LabelledPair, digest
from seesay.files import StrPath
from seesay.networks.head import Reader
from seesay.training.evaluation import refuse_unreadable
from seesay.training.head.examples import BY_LABEL, CONTRADICTED, NOT_SUPPORTED, SUPPORTED, Example
from seesay.training.head.features import FeatureCache
from seesay.training.head.model_folder import save_model
from seesay.training.head.objective import after_quick_look, batch_loss, predict, reading, score
from seesay.training.head.rows import MAX_WORDS, Rows, tabulate
from seesay.training.head.states import StateReader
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
    quick: bool = False,
    **recipe_changes: Any,
) -> Adaptation:
    """Train on from the model `start`, into the folder `out`. Only its readers change.

    With `quick`, the new model has no second look.
    """
    refuse_unreadable((*training, *dev))
    first, settings = open_model(start).as_head("training"), Settings(device, quick=quick)
    if out.exists() and out.samefile(first.path):
        raise InputError(f"{out} is the model to start from: choose another folder for the output")
    recipe, vlm = replace(RECIPE, **recipe_changes), first.vlm(settings)
    network, backbone = load_quick_head(first), Backbone(first.backbone, device=device)
    split = partial(split_claims, count_tokens=backbone.tokenizer.count, by_layout=first.discerns)
    own, held_out = _examples(training, dev, split, recipe.seed)
    claim_folder(out)
    cache = cache or out / PASSING_FEATURES
    with closing(FeatureCache(cache, backbone)) as features:
        examples = own + list(_moved(own, recipe.seed))
        tables = [tabulate(part, features, network.evidence) for part in (examples, held_out)]
    chosen = _worth_training_on(tables[0], network.reader)
    data = f"{first.fingerprint(settings)} {backbone.towers.name} {digest(training)} {digest(dev)}"
    fit = partial(_fit, chosen=chosen, recipe=recipe, data=data)
    result, second = fit(network.reader, *tables, checkpoint=out / CHECKPOINT), None
    if vlm:
        say("The second look:")
        second, states = load_second_head(first, vlm), StateReader(vlm, backbone, cache, device)
        tables = [after_quick_look(network.reader, rows) for rows in tables]
        with closing(states.photos):
            tables = [states.tabulate(rows, load_adapter(first, states.device)) for rows in tables]
        result = fit(second.reader, *tables, checkpoint=out / f"second-{CHECKPOINT}")
    kept = [GRAPHICS_FILE] * first.discerns + [ADAPTER_FILE] * bool(vlm)
    notes = {"from": first.fingerprint(settings), "rows": len(training), "recipe": asdict(recipe)}
    save_model(
        replace(first, path=out, second_look=vlm),
        network,
        second,
        {name: (first.path / name).read_bytes() for name in kept},
        {"adapted": notes | asdict(result)},
    )
    discard_features(out)
    say(f"dev accuracy: {result.before:.1%} before, {result.after:.1%} after")
    return result


def _fit(
    reader: Reader,
    rows: Rows,
    dev: Rows,
    *,
    chosen: np.ndarray,
    recipe: Recipe,
    checkpoint: Path,
    data: str,
) -> Adaptation:
    def batches(generator: np.random.Generator) -> list[Tensor]:
        by_length = rows.batches(generator.permutation(chosen), _BATCH)
        return [by_length[index] for index in generator.permutation(len(by_length))]

    def validate(_: object) -> tuple[float, float]:
        return score(predict(reading(reader, dev), dev), dev.allowed)

    first, (loss_before, before) = deepcopy(reader.state_dict()), validate(reader)
    say(f"before: dev loss {loss_before:.3f}, dev accuracy {before:.1%}")
    history = train(
        reader,
        batches,
        lambda _, batch: batch_loss(reading(reader, rows), rows, batch),
        validate,
        recipe,
        checkpoint=checkpoint,
        data=data,
        report=say_epoch,
    )
    best = best_epoch(history, recipe.keep)
    if best.loss < loss_before:
        return Adaptation(before, best.accuracy, best.number)
    say("No epoch did better on the dev rows, so this head is saved unchanged.")
    reader.load_state_dict(first)
    return Adaptation(before, before, 0)


def _examples(
    training: Pairs, dev: Pairs, split: Callable[[str], list[ClaimText]], seed: int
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
            claims = split(pair.text)
            if pair.label == "supported":  # Only then is each claim's label known.
                examples += [
                    Example(pair.photo, c.sentence, SUPPORTED, "own", context=c.context)
                    for c in claims
                ]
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


def _worth_training_on(rows: Rows, reader: Reader) -> np.ndarray:
    """A moved sentence may be true by chance, so it counts only where the first head is sure."""
    is_sure = predict(reading(reader, rows), rows).softmax(1)[:, 2].numpy() > _SURE
    return np.flatnonzero(is_sure | [example.kind != "moved" for example in rows.examples])
