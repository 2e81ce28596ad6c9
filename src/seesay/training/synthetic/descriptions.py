"""Examples from long descriptions, a claim at a time, and from tags."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import regex

from seesay.checking.claims import ClaimText, split_claims, words_of
from seesay.training.head.examples import (
    CONTRADICTED,
    NOT_SUPPORTED,
    SUPPORTED,
    Example,
    changed_words,
    twins,
)
from seesay.training.synthetic.asides import is_aside
from seesay.training.synthetic.corpus import is_content, stems_of
from seesay.training.synthetic.objects import Objects

Record = Mapping[str, Any]
_DENIES = regex.compile(r"\b(?:no|not|without|empty|nor|n't)\b")
_SIDE = regex.compile(r"\b(left|right)\b(?! (?:beside|behind|next|up|open|in|at|above|below)\b)")
_RARE_TAG = 6  # A tag on fewer photos than this is unlikely to be true of a random one.


class Descriptions:
    def __init__(self, objects: Objects, count_tokens: Callable[[str], int], seed: int) -> None:
        self._objects, self._count, self._random = objects, count_tokens, random.Random(seed)
        self._photos_with: defaultdict[str, set[Path]] = defaultdict(set)
        for photo, names in objects.boxes.items():
            for name in names:
                self._photos_with[name].add(photo)

    def claims(self, text: str) -> list[ClaimText]:
        return [claim for claim in split_claims(text, self._count) if not is_aside(claim.sentence)]

    def edited(self, photo: Path, true: str, false: Sequence[str]) -> Iterator[Example]:
        """A true text's claims, and the claims that differ in each of its false versions."""
        known = {claim.sentence: claim for claim in self.claims(true)}
        for claim in known.values():
            yield Example(photo, claim.sentence, SUPPORTED, "described", context=claim.context)
        for text in false:
            claims = {claim.sentence: claim for claim in self.claims(text)}
            new, old = claims.keys() - known.keys(), known.keys() - claims.keys()
            if len(new) == len(old) == 1:
                claim, source = claims[new.pop()], old.pop()
                faults = changed_words(source, claim.sentence)
                yield Example(
                    photo, claim.sentence, CONTRADICTED, "edited", faults, source, claim.context
                )

    def turned(self, true: Example) -> Iterator[Example]:
        """A true claim with its one "left" or "right" turned round."""
        if len(sides := _SIDE.findall(true.text)) == 1:
            false = _SIDE.sub("left" if sides == ["right"] else "right", true.text)
            yield replace(
                twins(true.premise, true.text, false, kind="side")[1], context=true.context
            )

    def generated(self, row: Record) -> Iterator[Example]:
        """A model's description, where only the objects that it names are known true or false."""
        for claim in self.claims(row["text"]) if "([" not in row["text"] else ():
            if _DENIES.search(claim.sentence) or len(claim.words) < 4:
                continue
            named = [(m, _places(claim, m)) for m in row["mentions"] if _places(claim, m)]
            invented = tuple(i for mention, own in named if not mention["present"] for i in own)
            allowed, kind = (CONTRADICTED, "invented") if invented else (SUPPORTED, "generated")
            yield Example(row["image"], claim.sentence, allowed, kind, invented, "", claim.context)
            if not claim.context:
                yield from self._transplanted(row["image"], claim.sentence, named)

    def moved(self, true: Example) -> Iterator[Example]:
        """A true claim on a photo of the same things, where some detail is all but surely wrong."""
        own = self._objects.boxes[true.premise].keys()
        if own and sum(map(is_content, words_of(true.text))) >= 7:
            rarest = min(sorted(own), key=lambda name: len(self._photos_with[name]))
            for photo in self._draw(self._photos_with[rarest] - {true.premise}):
                yield Example(photo, true.text, NOT_SUPPORTED, "moved", context=true.context)

    def tagged(self, rows: Sequence[Record]) -> Iterator[Example]:
        """True and false tags, and rare true ones on other photos, so that none is always true."""
        uses = Counter(tag for row in rows for tag in row["tags"])
        for row in rows:
            for tag in row["tags"]:
                yield Example(row["image"], tag, SUPPORTED, "tag")
                other = self._random.choice(rows)
                said = stems_of([other["text"], *other["tags"]])
                if uses[tag] < _RARE_TAG and said.isdisjoint(stems_of([tag])):
                    yield _false_tag(other["image"], tag, "moved tag")
            yield from (_false_tag(row["image"], tag, "false tag") for tag in row["false_tags"])

    def _transplanted(
        self, photo: Path, sentence: str, named: Sequence[tuple[Record, tuple[int, ...]]]
    ) -> Iterator[Example]:
        """The sentence on a photo like its own, which lacks one of the things that it names."""
        names = sorted({mention["object"] for mention, _ in named})
        if not names:
            return
        missing = self._random.choice(names)
        kept = set(names) - {missing} or self._objects.boxes[photo].keys() - {missing}
        shared = Counter(other for name in kept for other in self._photos_with[name])
        lacking = {p: n for p, n in shared.items() if self._objects.lacks(p, missing)}
        most = max(lacking.values(), default=0)
        faults = tuple(i for mention, own in named if mention["object"] == missing for i in own)
        for other in self._draw({p for p, count in lacking.items() if count == most}):
            yield Example(other, sentence, CONTRADICTED, "transplanted", faults)

    def _draw(self, photos: set[Path]) -> list[Path]:
        return self._random.sample(sorted(photos), min(1, len(photos)))


def _places(claim: ClaimText, mention: Record) -> tuple[int, ...]:
    spans = enumerate(claim.word_spans)
    return tuple(
        i for i, (start, end) in spans if start < mention["end"] and end > mention["start"]
    )


def _false_tag(photo: Path, tag: str, kind: str) -> Example:
    return Example(photo, tag, CONTRADICTED, kind, tuple(range(len(words_of(tag)))))
