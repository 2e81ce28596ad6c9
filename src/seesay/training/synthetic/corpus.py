"""What a set of true captions says about words: which can replace which, and which rule out which.

All of it is counted from the captions, with no word lists beyond English stop words.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import permutations, product

import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from seesay.checking.claims import words_of

EDGE = "."  # stands before a caption's first word and after its last
NUMBERS = ("one", "two", "three", "four", "five", "six")
_FUNCTION_WORDS = ENGLISH_STOP_WORDS - {*NUMBERS, "fire", "empty", "full"}
_ARTICLES = ("a", "an", "the")


def is_content(word: str) -> bool:
    return word not in _FUNCTION_WORDS and len(word) > 1


@cache
def stem(word: str) -> str:
    """Crude, and only used to tell that a word has been mentioned in another form."""
    return regex.sub(r"(.)\1$", r"\1", regex.sub(r"(?<=\w{3})(?:ing|ed|es|e|s|y|'s)$", "", word))


def stems_of(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(stem(word) for text in texts for word in words_of(text))


class Corpus:
    """Built from each photo's list of captions."""

    def __init__(self, photos: Sequence[Sequence[str]]) -> None:
        self.counts: Counter[str] = Counter()
        self.between: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._neighbours: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._chances: Counter[str] = Counter()
        self._echoes: Counter[str] = Counter()
        self._stand_ins: Counter[tuple[str, str]] = Counter()
        for captions in photos:
            self._count([words_of(caption) for caption in captions])
        self._caption_pairs = sum(len(captions) * (len(captions) - 1) for captions in photos)
        self.nouns = self._find_nouns()

    def agreement(self, word: str) -> float:
        """How often a second writer uses the word if one does: high if it is hard to overlook."""
        return self._echoes[stem(word)] / (self._chances[stem(word)] + 4)

    def compatible(self, word: str, other: str) -> bool:
        """Whether writers put one where others put the other, as with "boy" and "child"."""
        first, second = stem(word), stem(other)
        swaps = self._stand_ins[first, second]
        fewest, most = sorted((self._chances[first], self._chances[second]))
        by_chance = fewest * most / max(1, self._caption_pairs)
        return first == second or (swaps > 0.03 * fewest and swaps > 1.5 * by_chance)

    def mentioned(self, word: str, stems: frozenset[str]) -> bool:
        """Whether a photo's captions hold the word, or one that is mostly said in its place."""
        own = stem(word)
        return own in stems or any(
            self._stand_ins[own, other] > 0.2 * self._chances[other] > 2 for other in stems
        )

    def likeness(self, word: str, other: str) -> float:
        """From 0 to 1: how far the two keep the same company, and so play the same part."""
        first, second = self._neighbours[word], self._neighbours[other]
        shared = sum(math.sqrt(first[key] * second[key]) for key in first.keys() & second.keys())
        return shared / max(1, 2 * math.sqrt(self.counts[word] * self.counts[other]))

    def fits(self, before: str, word: str, after: str) -> bool:
        """Whether the word has been seen beside one of these, and each that is a function word."""
        seen = self._neighbours[word]
        lefts = ("a", "an") if before in ("a", "an") else (before,)
        left, right = any(seen[f"{own}<"] for own in lefts), seen[f">{after}"] > 0
        return (left or is_content(before)) and (right or is_content(after)) and (left or right)

    def _count(self, captions: list[list[str]]) -> None:
        for words in captions:
            self.counts.update(words)
            padded = [EDGE, *words, EDGE]
            for before, word, after in zip(padded, words, padded[2:], strict=False):
                self.between[before, after][word] += 1
                self._neighbours[word].update((f"{before}<", f">{after}"))
        contents = [{stem(word) for word in words if is_content(word)} for words in captions]
        for one, other in permutations(contents, 2):
            self._chances.update(one)
            self._echoes.update(one & other)
            self._stand_ins.update(product(one - other, other - one))

    def _find_nouns(self) -> list[str]:
        """Words that often close a phrase that an article opens: "a ball in", "the beach."."""
        closing: Counter[str] = Counter()
        for (before, after), words in self.between.items():
            if before in _ARTICLES and after != "and" and not is_content(after):
                closing.update(words)
        return sorted(
            word
            for word, count in closing.items()
            if is_content(word) and count >= max(3, 0.08 * self.counts[word])
        )
