"""False and negated sentences made from true captions. Their labels come from rules, not people.

Wording must not give a label away, so every kind of sentence is made both true and false, and
each edit is drawn from what other captions really say in the same place.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import regex

from seesay.backbones.tokens import normalise
from seesay.checking.claims import words_of
from seesay.training.head.examples import CONTRADICTED, NOT_SUPPORTED, SUPPORTED, Example
from seesay.training.synthetic.corpus import EDGE, NUMBERS, Corpus, is_content, stem, stems_of
from seesay.training.synthetic.phrasing import ABSENT, PRESENT, about, spliced, with_article

_JOINERS = ("with", "near", "and", "next to", "beside", "behind")
_QUOTE = regex.compile(r'"[^"]+"')
_ALIKE = 0.42  # the likeness above which a replacement reads as fluent
_SALIENT = 0.27  # the agreement above which an unmentioned word is taken to be absent


class Synthesiser:
    """`corpus` holds the training captions; `captions` are those of the photos to write for."""

    def __init__(self, corpus: Corpus, captions: Mapping[Path, Sequence[str]], seed: int) -> None:
        self._corpus = corpus
        self._captions = captions
        self._photos = list(captions)
        self._stems = {photo: stems_of(texts) for photo, texts in captions.items()}
        self._photos_with: defaultdict[str, list[int]] = defaultdict(list)
        for index, stems in enumerate(self._stems.values()):
            for key in stems:
                self._photos_with[key].append(index)
        self._random = random.Random(seed)
        self._vocabulary = sorted(word for word in corpus.counts if corpus.counts[word] > 2)
        self._nouns = [noun for noun in corpus.nouns if corpus.agreement(noun) > _SALIENT]

    def unmentioned(self, photo: Path, text: str) -> tuple[int, ...]:
        """The positions of the content words that none of the photo's captions uses."""
        stems = self._stems[photo]
        return tuple(
            i
            for i, word in enumerate(words_of(text))
            if is_content(word) and stem(word) not in stems
        )

    def elsewhere(self, text: str, kind: str) -> Iterator[Example]:
        """The sentence on a random photo whose captions lack something that it could not miss."""
        words = words_of(text)
        for photo in self._random.choices(self._photos, k=5):
            faults = self.unmentioned(photo, text)
            if sum(self._is_absent(words[i], photo) for i in faults) >= 2:
                yield Example(photo, text, CONTRADICTED, kind, faults)
                return

    def nearby(self, caption: str) -> Iterator[Example]:
        """The caption on a photo that it almost fits, going by that photo's own captions."""
        words = words_of(caption)
        content = {stem(word) for word in words if is_content(word)}
        shared = np.zeros(len(self._photos))
        for key in content:
            shared[self._photos_with[key]] += 1
        shared[shared == len(content)] = 0
        for index in np.argsort(-shared, kind="stable")[:12]:
            photo = self._photos[index]
            faults = self.unmentioned(photo, caption)
            if self._random.random() < 0.5 and any(
                self._is_absent(words[i], photo) for i in faults
            ):
                yield Example(photo, caption, NOT_SUPPORTED, "nearby", faults)
                return

    def replaced(self, photo: Path, caption: str) -> Iterator[Example]:
        """The caption with one word changed for a rival that fits its place but not the photo."""
        words = words_of(caption)
        padded = [EDGE, *words, EDGE]
        places = [i for i, word in enumerate(words) if self._corpus.agreement(word) > 0.1]
        self._random.shuffle(places)
        for i in places:
            rival = self._draw_absent(photo, padded[i], padded[i + 2], instead_of=words[i])
            if rival:
                text = spliced(caption, i, rival)
                yield Example(photo, text, NOT_SUPPORTED, "replaced", (i,), caption)
                return

    def recounted(self, photo: Path, caption: str) -> Iterator[Example]:
        """A caption that opens with a number, as it is and with a number that no writer chose."""
        others = [number for number in NUMBERS[1:] if stem(number) not in self._stems[photo]]
        if others and words_of(caption)[0] in NUMBERS[1:]:
            yield Example(photo, caption, SUPPORTED, "count")
            weights = [self._corpus.counts[number] ** 0.5 for number in others]
            text = spliced(caption, 0, *self._random.choices(others, weights))
            yield Example(photo, text, NOT_SUPPORTED, "count", (0,), caption)

    def requoted(self, photo: Path, caption: str) -> Iterator[Example]:
        """A caption that quotes writing in the photo, as it is and with other writing."""
        if quote := _QUOTE.search(caption):
            yield Example(photo, caption, SUPPORTED, "quote")
            fault = len(words_of(caption[: quote.start()]))
            for word in self._random.sample(self._vocabulary, 2):
                text = f'{caption[: quote.start()]}"{word}"{caption[quote.end() :]}'
                yield Example(photo, text, NOT_SUPPORTED, "quote", (fault,))

    def added(self, photo: Path, caption: str) -> Iterator[Example]:
        """The caption with an invented quality or object."""
        words = words_of(caption)
        if self._random.random() < 0.5:
            for i in self._random.sample(range(1, len(words)), len(words) - 1):
                quality = is_content(words[i]) and self._draw_absent(photo, words[i - 1], words[i])
                if quality:
                    text = spliced(caption, i, f"{quality} {words[i]}")
                    yield Example(photo, text, NOT_SUPPORTED, "added", (i,), caption)
                    return
        yield from self._with_object(photo, caption, self._absent_noun(photo), is_there=False)

    def extended(self, photo: Path, caption: str) -> Iterator[Example]:
        """The caption with an object that other captions vouch for: the true twin of `added`."""
        said = stems_of([caption])
        nouns = [noun for noun in self._present_nouns(photo) if stem(noun) not in said]
        if nouns:
            yield from self._with_object(photo, caption, self._random.choice(nouns), is_there=True)

    def negated(self, example: Example) -> Iterator[Example]:
        """The sentence with "is running" made "is not running", where that word decides it."""
        words = words_of(example.text)
        for i in range(1, len(words)):
            if words[i - 1] in ("is", "are") and is_content(words[i]):
                form = self._random.choice(("{} not", "{} not", "{}n't")).format(words[i - 1])
                text = spliced(example.text, i - 1, form)
                if example.allowed == SUPPORTED:
                    faults = tuple(range(i - 1, i + len(form.split())))
                    yield Example(example.premise, text, CONTRADICTED, "negated", faults)
                elif example.faults == (i,):
                    yield Example(example.premise, text, SUPPORTED, "negated")
                return

    def existence(self, photo: Path) -> Iterator[Example]:
        """ "There is a dog" and "There is no dog", each on this photo and on one with no dog."""
        nouns = self._present_nouns(photo)
        if not nouns:
            return
        [noun] = self._random.choices(nouns, [self._corpus.counts[n] ** -0.5 for n in nouns])
        others = [p for p in self._random.choices(self._photos, k=9) if self._is_absent(noun, p)]
        for other in others[:1]:
            for forms, true_of, false_of in ((PRESENT, photo, other), (ABSENT, other, photo)):
                text, fault = about(self._random.choice(forms), noun)
                yield Example(true_of, text, SUPPORTED, "existence")
                yield Example(false_of, text, CONTRADICTED, "existence", (fault,))

    def _with_object(
        self, photo: Path, caption: str, noun: str, *, is_there: bool
    ) -> Iterator[Example]:
        denies = self._random.random() < 0.15
        joiner = self._random.choice(("without", "with no") if denies else _JOINERS)
        text = (
            f"{normalise(caption)} {joiner} {noun if joiner == 'with no' else with_article(noun)}"
        )
        kind = "negated" if denies else "extended" if is_there else "added"
        if is_there != denies:
            yield Example(photo, text, SUPPORTED, kind)
        else:
            yield Example(photo, text, NOT_SUPPORTED, kind, (len(words_of(text)) - 1,))

    def _present_nouns(self, photo: Path) -> list[str]:
        said = [set(words_of(caption)) for caption in self._captions[photo]]
        return [noun for noun in self._nouns if sum(noun in words for words in said) >= 2]

    def _absent_noun(self, photo: Path) -> str:
        weights = [self._corpus.counts[noun] ** 0.5 for noun in self._nouns]
        draws = self._random.choices(self._nouns, weights, k=50)
        return next(noun for noun in draws if self._is_absent(noun, photo))

    def _is_absent(self, word: str, photo: Path) -> bool:
        is_salient = self._corpus.agreement(word) > _SALIENT
        return is_salient and not self._corpus.mentioned(word, self._stems[photo])

    def _draw_absent(self, photo: Path, before: str, after: str, instead_of: str = "") -> str:
        seen = self._corpus.between.get((before, after))
        if not seen:
            return ""
        for word in self._random.choices(list(seen), [n**0.6 for n in seen.values()], k=10):
            is_rival = not instead_of or (
                self._corpus.likeness(word, instead_of) > _ALIKE
                and not self._corpus.compatible(word, instead_of)
            )
            if is_rival and self._is_absent(word, photo):
                return word
        return ""
