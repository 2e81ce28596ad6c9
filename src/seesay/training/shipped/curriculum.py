"""Which examples the shipped heads learn from, and are calibrated on."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from seesay.checking.claims import split_claims, words_of
from seesay.datasets.published import flickr
from seesay.datasets.published.coco import read_rows
from seesay.training.head.examples import (
    BY_LABEL,
    CONTRADICTED,
    NOT_CONTRADICTED,
    NOT_SUPPORTED,
    SUPPORTED,
    UNCLEAR,
    Example,
    twins,
)
from seesay.training.synthetic.asides import Asides, is_aside
from seesay.training.synthetic.contrasts import Contrasts
from seesay.training.synthetic.corpus import Corpus
from seesay.training.synthetic.descriptions import Descriptions
from seesay.training.synthetic.objects import Objects
from seesay.training.synthetic.phrasing import with_article
from seesay.training.synthetic.synthesis import Synthesiser

_DENIALS = {"no", "not", "without", "nothing", "nobody"}

Captions = Mapping[Path, Sequence[str]]


class Curriculum:
    """`data` holds snli_ve/ and coco/. The photos of ratings/, if it is there, are left out."""

    def __init__(self, data: Path, count_tokens: Callable[[str], int]) -> None:
        self._snli, self._coco, self._count = data / "snli_ve", data / "coco", count_tokens
        rated = data / "ratings" / "flickr8k_expert.jsonl"
        self._left_out = {row["image"] for row in read_rows(rated)} if rated.exists() else set()
        captions = [*self._flickr("train").values(), *self._coco_captions("train").values()]
        self.corpus = Corpus(captions)

    def training(self) -> list[Example]:
        from_flickr, from_coco = self._flickr_examples("train"), self._coco_examples("train")
        examples = [*from_flickr, *from_coco, *self._described()]
        return _distinct([*examples, *self._dressed(examples)])

    def closely_seen(self, examples: Sequence[Example]) -> list[Example]:
        """Those whose photo is worth the second look's time: COCO's, or one with three labels."""
        labelled = Counter(example.premise for example in self._snli_rows("train"))
        photos = {row["image"] for row in self._rows("photos")}
        return [e for e in examples if e.premise in photos or labelled[e.premise] >= 3]

    def dev(self) -> list[Example]:
        """Only rows that people labelled or that were written apart from the training rows."""
        examples = list(self._snli_rows("dev"))
        for photo, texts in {**self._flickr("dev"), **self._coco_captions("dev")}.items():
            examples += [Example(photo, text, SUPPORTED, "caption") for text in texts]
        for name in ("sugarcrepe", "valse"):
            for row in self._rows(name, "dev"):
                true, false = twins(row["image"], row["true"], row["false"], kind=name)
                examples += [replace(true, kind=name), replace(false, allowed=NOT_SUPPORTED)]
        for row in self._rows("pope", "dev"):
            text, allowed = f"There is {with_article(row['object'])}.", (NOT_SUPPORTED, SUPPORTED)
            examples.append(Example(row["image"], text, allowed[row["present"]], "pope"))
        objects = Objects(self._rows("photos", "dev"), seed=0)
        write = Descriptions(objects, self._count, seed=0)
        for photo in objects.boxes:
            examples += [*objects.counts(photo, []), *objects.sides(photo)]
        for row in self._rows("twins", "dev"):
            examples += write.edited(row["image"], row["true"], [row["false"]])
        for row in self._rows("descriptions", "dev"):
            examples += (e for e in write.generated(row) if e.kind != "transplanted")
        return _distinct(examples)

    def checkable_or_not(self, examples: Sequence[Example]) -> dict[str, bool]:
        """Texts for the gate. An unclear row is left out: it may be either."""
        asides, draw = Asides(seed=1), random.Random(0)
        by_kind = defaultdict(list)
        for example in examples:
            if example.allowed not in (UNCLEAR, NOT_CONTRADICTED):
                by_kind[example.kind].append(example.text)
        sampled = (draw.sample(texts, min(len(texts), 1500)) for texts in by_kind.values())
        checkable = [*(text for texts in sampled for text in texts), *self.corpus.nouns]
        texts = (row["text"] for name in ("edits", "descriptions") for row in self._rows(name))
        real = (c.sentence for text in texts for c in split_claims(text, self._count))
        uncheckable = [*asides.uncheckable(9000), *filter(is_aside, real)]
        labels = dict.fromkeys(checkable, True) | dict.fromkeys(uncheckable, False)
        return labels | dict.fromkeys(asides.checkable(2400), True)

    def _rows(self, name: str, split: str = "train") -> list[dict]:
        return read_rows(self._coco / f"{name}.jsonl", split)

    def _flickr(self, split: str) -> Captions:
        captions = flickr.captions(self._snli, split)
        return {photo: texts for photo, texts in captions.items() if photo not in self._left_out}

    def _coco_captions(self, split: str) -> dict[Path, Sequence[str]]:
        return {r["image"]: r["captions"] for r in self._rows("photos", split) if r["captions"]}

    def _snli_rows(self, split: str) -> Iterator[Example]:
        for pair in flickr.snli_pairs(self._snli, split):
            if pair.photo not in self._left_out:
                yield Example(pair.photo, pair.text, BY_LABEL[pair.label], "snli")

    def _flickr_examples(self, split: str) -> Iterator[Example]:
        captions = self._flickr(split)
        write = Synthesiser(self.corpus, captions, seed=0)
        for row in self._snli_rows(split):
            faults = () if row.allowed == SUPPORTED else write.unmentioned(row.premise, row.text)
            yield replace(row, faults=faults)
            if row.allowed != CONTRADICTED:
                yield from write.elsewhere(row.text, "snli elsewhere")
        # A new photo teaches more than a photo's fifth caption, and each sentence must be encoded.
        yield from _edits(write, captions, {photo: texts[1:2] for photo, texts in captions.items()})
        yield from _contrasts(self.corpus, captions, rate=0.9)

    def _coco_examples(self, split: str) -> Iterator[Example]:
        captions = self._coco_captions(split)
        used = {photo: texts[:3] for photo, texts in captions.items()}
        yield from _edits(Synthesiser(self.corpus, captions, seed=0), captions, used)
        yield from _contrasts(self.corpus, captions, rate=1.6)
        objects = Objects(self._rows("photos", split), seed=0)
        for photo in objects.boxes:
            own = captions.get(photo, [])
            yield from (*objects.presence(photo, own), *objects.counts(photo, own))
            yield from (*objects.no_others(photo), *objects.translated(photo))
            yield from (*objects.sides(photo), *objects.sides(photo))

    def _described(self) -> Iterator[Example]:
        write = Descriptions(Objects(self._rows("photos"), seed=0), self._count, seed=0)
        rows, true_claims = self._rows("edits"), defaultdict(list)
        for row in rows:
            false = [row["text"].replace(edit["old"], edit["new"], 1) for edit in row["edits"]]
            for example in write.edited(row["image"], row["text"], false):
                yield example
                if example.allowed == SUPPORTED:
                    true_claims[example.premise].append(example.text)
                    yield from (*write.turned(example), *write.moved(example))
        yield from write.tagged(rows)
        written = [*true_claims.values(), *self._coco_captions("train").values()]
        for example in _contrasts(Corpus(written), true_claims, rate=1.5):
            is_long = example.kind in ("rival", "swapped")
            yield replace(example, kind="described rival") if is_long else example
        for row in self._rows("descriptions"):
            yield from write.generated(row)

    def _dressed(self, examples: Sequence[Example]) -> Iterator[Example]:
        """Twins among words that must not count, and such words alone, for the gate may err."""
        asides, draw = Asides(seed=0), random.Random(0)
        edits = [e for e in examples if e.source and not e.context]
        long = [e for e in edits if e.kind in ("rival", "object", "replaced")]
        short = [e for e in edits if e.kind in ("object", "short") and len(words_of(e.text)) < 4]
        for kind, pool, count in (("harmless", long, 4000), ("title", short, 1500)):
            for false in draw.sample(pool, min(count, len(pool))):
                pair = [Example(false.premise, false.source, SUPPORTED, "source"), false]
                named = list(asides.named(pair)) if min(false.faults, default=0) > 1 else []
                true, dressed = named or asides.dressed(pair, kind)
                yield from (replace(true, kind="source"), dressed)
        for text in asides.uncheckable(1500):
            yield Example(draw.choice(edits).premise, text, NOT_CONTRADICTED, "aside")


def _contrasts(corpus: Corpus, captions: Captions, rate: float) -> Iterator[Example]:
    contrasts = Contrasts(corpus, captions, seed=0)
    yield from (*contrasts.replaced(rate), *contrasts.swapped())


def _edits(write: Synthesiser, captions: Captions, used: Captions) -> Iterator[Example]:
    for number, (photo, texts) in enumerate(used.items()):
        for place, text in enumerate(texts):
            true = Example(photo, text, SUPPORTED, "caption")
            replaced = list(write.replaced(photo, text))
            yield from (true, *replaced, *write.elsewhere(text, "elsewhere"), *write.nearby(text))
            yield from write.recounted(photo, text)
            if (place + number) % 2 == 0:
                yield from (*write.added(photo, text), *write.extended(photo, text))
            for false in replaced:
                # Denied only in pairs, so that "not" says nothing about the label.
                for denial in write.negated(false):
                    yield from (denial, *write.negated(true))
        if number % 2:
            yield from write.existence(photo)
        for text in captions[photo]:
            yield from write.requoted(photo, text)
            if _DENIALS.intersection(words_of(text)):
                yield Example(photo, text, SUPPORTED, "negated")


def _distinct(examples: Iterable[Example]) -> list[Example]:
    return list(dict.fromkeys(examples))
