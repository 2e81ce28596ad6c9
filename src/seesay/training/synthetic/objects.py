"""True and false sentences from the boxes of a photo's objects: what is there, how many, where.

Each form is written both true and false, so that its wording says nothing about its label.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import regex

from seesay.checking.claims import words_of
from seesay.training.head.examples import CONTRADICTED, SUPPORTED, Example, twins
from seesay.training.synthetic.corpus import NUMBERS
from seesay.training.synthetic.phrasing import read_table, with_article

_ENGLISH = read_table("objects.toml")
_FORMS = _ENGLISH["forms"]
# Shares of the photo's area. Only large things have trustworthy counts and plain sides.
_VISIBLE, _LARGE = 0.002, 0.015
_OFF_CENTRE, _APART = 0.14, 0.2
_OPPOSITE = {"left": "right", "top": "bottom", "above": "below"}


class Box(NamedTuple):
    x: float  # of its centre, from 0 to 1
    y: float
    width: float
    height: float

    @property
    def area(self) -> float:
        return self.width * self.height


def plural(noun: str) -> str:
    return _ENGLISH["plurals"].get(noun) or noun + "e" * noun.endswith(("s", "ch", "sh")) + "s"


class Objects:
    def __init__(self, photos: Sequence[Mapping[str, Any]], seed: int) -> None:
        self._random = random.Random(seed)
        self.boxes: dict[Path, dict[str, list[Box]]] = {}
        self._company: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for photo in photos:
            own = self.boxes[photo["image"]] = {}
            for thing in photo["objects"]:
                own.setdefault(thing["name"], []).append(Box(*thing["box"]))
            for one, other in permutations(own, 2):
                self._company[one][other] += 1

    def lacks(self, photo: Path, name: str) -> bool:
        alike = {name}.union(*(group for group in _FORMS["confusable"] if name in group))
        return alike.isdisjoint(self.boxes[photo])

    def presence(self, photo: Path, captions: Sequence[str]) -> Iterator[Example]:
        """Each thing that is there, beside one that often keeps it company but is not."""
        present = self._at_least(photo, _VISIBLE, max)
        for name in self._sample(present, 4):
            if not (absent := self._likely_absent(photo)):
                return
            others = [other for other in present if other != name]
            other = with_article(self._noun(self._random.choice(others))) if others else ""
            forms = _FORMS["present"] + _FORMS["together"] * bool(other)
            added = [f"{c.rstrip('. ')}, and {{a}}" for c in captions if "{" not in c]
            for form in (self._random.choice(forms), self._random.choice(added or ["{noun}"])):
                yield from self._contrast(photo, "object", form, name, absent, other=other)
            if self._random.random() < 0.3:
                form = self._random.choice(_FORMS["absent"][: None if other else -2])
                yield from self._contrast(photo, "denial", form, absent, name, other=other)

    def no_others(self, photo: Path) -> Iterator[Example]:
        """True of a lone thing. Of several it may be false, or mean "besides those", so is left."""
        own = self.boxes[photo]
        for name in self._sample([n for n in self._at_least(photo, _LARGE) if len(own[n]) == 1], 1):
            text = self._fill(self._random.choice(_FORMS["no_others"]), self._noun(name))
            yield Example(photo, text, SUPPORTED, "denial")
        for kind, names in _ENGLISH["kinds"].items():
            if not (boxes := [box for name in names for box in own.get(name, [])]):
                continue
            if len(own.keys() & names) == 1:
                form = self._random.choice(_FORMS["no_others"][:3])
                yield Example(photo, form.format(plural=kind), SUPPORTED, "denial")
            if max(box.area for box in boxes) > _LARGE:
                text = self._random.choice(_FORMS["absent"][1:3]).format(plural=kind)
                fault = (words_of(text).index(kind),)
                yield Example(photo, text, CONTRADICTED, "denial", fault)
                other = self._random.choice(list(self.boxes))
                if self.boxes[other].keys().isdisjoint(names):
                    yield Example(other, text, SUPPORTED, "denial")

    def counts(self, photo: Path, captions: Sequence[str]) -> Iterator[Example]:
        for name in self._at_least(photo, _LARGE):
            noun, count = self._noun(name), len(self.boxes[photo][name])
            # Most things stand alone, which would make "one" a safe guess.
            repeats = {1: self._random.random() < 0.3, 2: 2, 3: 4, 4: 5, 5: 3}.get(count, 0)
            for _ in range(repeats):
                others = [number for number in range(1, 7) if number != count]
                odds = [(3, 5, 4, 3, 1.5, 0.5)[n - 1] / abs(n - count) ** 0.5 for n in others]
                [wrong] = self._random.choices(others, odds)
                forms = [*self._around(noun, captions), self._random.choice(_FORMS["counted"])]
                form, is_vague = self._random.choice(forms), 1 in (count, wrong)
                texts = (self._counted(form, noun, n, is_vague) for n in (count, wrong))
                yield from twins(photo, *texts, kind="count")

    def sides(self, photo: Path) -> Iterator[Example]:
        own = self.boxes[photo]
        alone = [name for name in self._at_least(photo, _LARGE) if len(own[name]) == 1]
        for name in alone:
            box = own[name][0]
            for side, place, share in (("left", box.x, 1.0), ("top", box.y, 0.2)):
                if abs(place - 0.5) > _OFF_CENTRE and self._random.random() < share:
                    yield from self._placed(photo, "placed", side, place < 0.5, name)
        for name, other in self._sample(list(permutations(alone, 2)), 3):
            one, two = own[name][0], own[other][0]
            if abs(one.x - two.x) > max(_APART, (one.width + two.width) / 4):
                yield from self._placed(photo, "related", "left", one.x < two.x, name, other)
            elif abs(one.y - two.y) > max(_APART, (one.height + two.height) / 3):
                yield from self._placed(photo, "stacked", "above", one.y < two.y, name, other)

    def translated(self, photo: Path) -> Iterator[Example]:
        table = dict(_ENGLISH["translations"])
        classes = table.pop("classes")
        absent = [name for name in classes if self.lacks(photo, name)]
        for name in self._sample([n for n in self._at_least(photo, _LARGE) if n in classes], 1):
            form, nouns = self._random.choice(list(table.items()))
            true, false = (nouns[classes.index(n)] for n in (name, self._random.choice(absent)))
            yield from twins(photo, form.format(true), form.format(false), kind="foreign")

    def _at_least(self, photo: Path, area: float, of: Any = min) -> list[str]:
        return [n for n, boxes in self.boxes[photo].items() if of(b.area for b in boxes) > area]

    def _sample(self, items: list, most: int) -> list:
        return self._random.sample(items, min(most, len(items)))

    def _noun(self, name: str) -> str:
        names = _ENGLISH["names"].get(name, [name])
        return self._random.choice([names[0], *names])

    def _likely_absent(self, photo: Path) -> str:
        odds: Counter[str] = Counter()
        for name in self.boxes[photo]:
            company = self._company[name]
            odds.update({n: count / company.total() for n, count in company.items()})
        absent = [name for name in odds if self.lacks(photo, name)]
        return self._random.choices(absent, [odds[n] for n in absent])[0] if absent else ""

    def _fill(self, form: str, noun: str, **more: str) -> str:
        return form.format(noun=noun, a=with_article(noun), plural=plural(noun), **more)

    def _contrast(
        self, photo: Path, kind: str, form: str, true: str, false: str, **more: str
    ) -> list[Example]:
        texts = (self._fill(form, self._noun(name), **more) for name in (true, false))
        return twins(photo, *texts, kind=kind)

    def _placed(
        self, photo: Path, forms: str, side: str, holds: bool, name: str, other: str = ""
    ) -> list[Example]:
        form, noun, other = self._random.choice(_FORMS[forms]), self._noun(name), self._noun(other)
        sides = (side, _OPPOSITE[side]) if holds else (_OPPOSITE[side], side)
        return twins(
            photo, *(self._fill(form, noun, side=s, other=other) for s in sides), kind="side"
        )

    def _around(self, noun: str, captions: Sequence[str]) -> Iterator[str]:
        """Captions with a gap for the noun and its count, where no verb must agree with it."""
        counted = rf"\b(?:an?|some|several|{'|'.join(NUMBERS)}) (?:{noun}|{plural(noun)})"
        pattern = regex.compile(rf"(?i){counted}(?= \w+ing\b| (?:in|on|at|with|near)\b|\W*$)")
        for caption in captions:
            form, found = pattern.subn("{things}", caption, count=1)
            if found and "{" not in caption:
                yield form

    def _counted(self, form: str, noun: str, count: int, is_vague: bool) -> str:
        if count == 1:
            return form.format(be="is", things=f"{self._random.choice(_FORMS['one'])} {noun}")
        word = self._random.choice([NUMBERS[count - 1]] * 5 + [str(count)])
        if is_vague and self._random.random() < 0.6:
            word = self._random.choice(_FORMS["several"][: 4 if count == 2 else None])
        return form.format(be="are", things=f"{word} {plural(noun)}")
