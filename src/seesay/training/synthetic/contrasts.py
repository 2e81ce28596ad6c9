"""True captions beside false twins in which a word gives way to one that rules it out.

"Cat" replaces "dog" as often as "dog" replaces "cat", so a word's being common, or its being there
at all, says nothing about the label.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product
from pathlib import Path

from seesay.checking.claims import words_of
from seesay.training.head.examples import CONTRADICTED, NOT_SUPPORTED, SUPPORTED, Example, twins
from seesay.training.synthetic.corpus import EDGE, Corpus, is_content, stem, stems_of
from seesay.training.synthetic.phrasing import (
    ABSENT,
    PRESENT,
    about,
    read_table,
    spliced,
    with_article,
)

Rivals = list[list[str]]  # groups of words, where each group rules out the others

_FLATTENING = 0.7  # the power of a word's count that sets how often it is edited
_NAMED = ("there is {a}", "the photo shows {a}", "{noun}", "premium {noun}")
_OF_IT = ("it is {}", "it looks {}", "({})", "({})", "{}")
_SHORT = 0.25  # the share of edits that are also said in a few words


def rival_sets(counts: Counter[str]) -> Iterator[Rivals]:
    """Each set of `contrasts.toml` in each of its forms, with only the words that are counted."""
    table = read_table("contrasts.toml")
    endings = {"nouns": ("", "s"), "verbs": ("", "s", "ing"), "as_written": ("",)}
    for section, lines in table.items():
        for line, ending in product(lines, endings[section]):
            groups = (
                [_inflected(word, ending, counts) for word in group.split("/")]
                for group in line.split()
            )
            yield [[word for word in group if counts[word]] for group in groups]


def _inflected(word: str, ending: str, counts: Counter[str]) -> str:
    bases = [word, f"{word}e", f"{word[:-1]}ie"]
    if ending == "ing":
        bases = [word, word.removesuffix("e"), word + word[-1], word.replace("ie", "y")]
    return max((base + ending for base in bases), key=counts.__getitem__) if ending else word


class Contrasts:
    """`corpus` holds the training captions; `captions` are those of the photos to write for."""

    def __init__(self, corpus: Corpus, captions: Mapping[Path, Sequence[str]], seed: int) -> None:
        self._random = random.Random(seed)
        self._corpus = corpus
        self._stems = {photo: stems_of(texts) for photo, texts in captions.items()}
        self._captions = [(photo, text) for photo, texts in captions.items() for text in texts]
        self._uses: defaultdict[str, list[tuple[Path, str, int]]] = defaultdict(list)
        for photo, text in self._captions:
            for place, word in enumerate(words_of(text)):
                self._uses[word].append((photo, text, place))
        self._sets = list(rival_sets(corpus.counts))
        self._nouns = set(corpus.nouns)

    def replaced(self, rate: float) -> Iterator[Example]:
        """Up to `rate` times its flattened count of edits for each word of each set."""
        for rivals in self._sets:
            weights = {w: len(self._uses[w]) ** _FLATTENING for group in rivals for w in group}
            total = max(1, sum(weights.values()))
            for ones, others in combinations(rivals, 2):
                for one, other in product(ones, others):
                    expected = rate * weights[one] * weights[other] / total
                    for _ in range(int(expected + self._random.random())):
                        both = self._edit(one, other, others), self._edit(other, one, ones)
                        yield from (both[0] + both[1] if all(both) else ())

    def swapped(self) -> Iterator[Example]:
        """Captions with two rivals in each other's places: "a red dog with a white ball"."""
        opposed = {
            pair
            for rivals in self._sets
            for ones, others in permutations(rivals, 2)
            for pair in product(ones, others)
        }
        for photo, caption in self._captions:
            words = words_of(caption)
            choices = [
                (i, j)
                for i, j in combinations(range(len(words)), 2)
                if (words[i], words[j]) in opposed
                and j - i > 2
                and words[i + 1] != "and"  # "A man and a woman" are also "a woman and a man".
                and is_content(words[i])
            ]
            if choices:
                i, j = self._random.choice(choices)
                text = spliced(spliced(caption, j, words[i]), i, words[j])
                true, false = twins(photo, caption, text, kind="swapped")
                yield from (true, replace(false, allowed=NOT_SUPPORTED, faults=(i, j)))

    def _edit(self, word: str, rival: str, group: Sequence[str]) -> list[Example]:
        """A caption with the word and its twin with the rival, if one reads well and is false."""
        for photo, caption, i in self._random.choices(self._uses[word], k=12):
            before, _, after = [EDGE, *words_of(caption), EDGE][i : i + 3]
            if is_content(rival) and self._stems[photo].intersection(map(stem, group)):
                continue
            if self._corpus.fits(before, rival, after):
                examples = twins(photo, caption, spliced(caption, i, rival), kind="rival")
                if self._random.random() < _SHORT and is_content(word):
                    examples += self._in_short(photo, word, rival, after)
                return examples
        return []

    def _in_short(self, photo: Path, word: str, rival: str, after: str) -> Iterator[Example]:
        """ "A red car" and "A blue car", or "There is no cat" and "There is no dog"."""
        if after in self._nouns and not word.endswith(("ing", "s")):
            true, false = (with_article(f"{own} {after}") for own in (word, rival))
            yield Example(photo, true, SUPPORTED, "short")
            yield Example(photo, false, CONTRADICTED, "short", (1,), true)
            # The same, said of a thing that the claim before has named.
            form, before = self._random.choice(_OF_IT), self._random.choice(_NAMED)
            context = before.format(a=with_article(after), noun=after)
            for example in twins(photo, form.format(word), form.format(rival), kind="referring"):
                yield replace(example, context=context)
        elif {word, rival} <= self._nouns and not word.endswith("s"):
            for forms, right, wrong in ((PRESENT, word, rival), (ABSENT, rival, word)):
                form = self._random.choice(forms)
                yield Example(photo, about(form, right)[0], SUPPORTED, "short")
                text, fault = about(form, wrong)
                yield Example(photo, text, CONTRADICTED, "short", (fault,))
