"""Which examples the shipped heads learn from."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from seesay.checking.claims import words_of
from seesay.datasets.published import flickr
from seesay.training.head.examples import BY_LABEL, SUPPORTED, Example
from seesay.training.synthetic.contrasts import Contrasts
from seesay.training.synthetic.corpus import Corpus
from seesay.training.synthetic.synthesis import Synthesiser

_DENIALS = {"no", "not", "without", "nothing", "nobody"}

Captions = Mapping[Path, Sequence[str]]


def examples_of(folder: Path, split: str, corpus: Corpus) -> list[Example]:
    """The split's SNLI-VE rows and true captions, and the false twins made from them."""
    captions = flickr.captions(folder, split)
    # A new photo teaches more than a photo's fifth caption, and each sentence must be encoded.
    used = {photo: texts[1::2] if split == "train" else texts for photo, texts in captions.items()}
    write = Synthesiser(corpus, captions, seed=0)
    examples = []
    for pair in flickr.snli_pairs(folder, split):
        faults = () if pair.label == "supported" else write.unmentioned(pair.photo, pair.text)
        examples.append(Example(pair.photo, pair.text, BY_LABEL[pair.label], "snli", faults))
        if pair.label != "contradicted":
            examples += write.elsewhere(pair.text, "snli elsewhere")
    examples += _edits(write, used)
    examples += _special_cases(Synthesiser(corpus, captions, seed=1), captions, used)
    contrasts = Contrasts(corpus, captions, seed=0)
    return [*examples, *contrasts.replaced(rate=1.3), *contrasts.swapped()]


def _edits(write: Synthesiser, used: Captions) -> Iterator[Example]:
    for number, (photo, texts) in enumerate(used.items()):
        for place, text in enumerate(texts):
            true = Example(photo, text, SUPPORTED, "caption")
            replaced = list(write.replaced(photo, text))
            yield from (true, *replaced, *write.elsewhere(text, "elsewhere"), *write.nearby(text))
            if (place + number) % 2 == 0:
                yield from (*write.added(photo, text), *write.extended(photo, text))
            for false in replaced:
                # Denied only in pairs, so that "not" says nothing about the label.
                for denial in write.negated(false):
                    yield from (denial, *write.negated(true))
        yield from write.existence(photo)


def _special_cases(write: Synthesiser, captions: Captions, used: Captions) -> Iterator[Example]:
    for number, (photo, texts) in enumerate(captions.items()):
        for text in texts:
            yield from write.requoted(photo, text)
            if _DENIALS.intersection(words_of(text)):
                yield Example(photo, text, SUPPORTED, "negated")
        for text in used[photo]:
            yield from write.recounted(photo, text)
        if number % 10 == 0:
            yield from write.placed(photo, texts[1])
        if number % 5 == 1:
            yield from write.named(photo, texts[3])
