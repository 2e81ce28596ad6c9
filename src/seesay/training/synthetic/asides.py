"""Text that no photo could settle: moods, credits, names, trigger words, model numbers, garble."""

import random
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex
import wordfreq

from seesay.checking.claims import words_of
from seesay.training.head.examples import Example
from seesay.training.synthetic.phrasing import read_table

_TABLE = read_table("asides.toml")
_LISTS = {name: regex.split(r",\s+", items) for name, items in _TABLE["lists"].items()}
_KINDS = ("mood", "mood", "opinion", "credit", "name", "prompt", "listing", "talk")
_LANGUAGES = ("de", "es", "fr", "it", "pt", "nl", "pl", "tr", "ru", "zh", "ja", "ko", "ar", "hi")
_MISREADINGS = (
    ("utf-8", "cp1252"),
    ("cp1251", "cp1252"),
    ("gbk", "cp1252"),
    ("utf-8", "mac_roman"),
)
_ABOUT_MOOD = regex.compile(
    r"^(?:overall, )?(?:the|its?|this)(?: (?:overall|whole|general))?"
    r"(?: (?:mood|atmosphere|ambiance|effect|impression|feel|tone)\b"
    r"|(?: scene| image| setting| moment)? "
    r"(?:feels|(?:conveys|exudes|evokes|creates|provides) a (?:sense|feeling)))"
    r"|^[\w ]{1,24}:$"
)


def is_aside(sentence: str) -> bool:
    """A rule for the plainest cases, by which real descriptions' claims are labelled."""
    return bool(_ABOUT_MOOD.search(sentence))


class Asides:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def uncheckable(self, count: int) -> Iterator[str]:
        for _ in range(count):
            kind = self._random.choice((*_KINDS, "garble"))
            yield self._garble() if kind == "garble" else self._write(kind)

    def checkable(self, count: int) -> Iterator[str]:
        """What might be taken for an aside: rare things, shops' titles and other languages."""
        things = _LISTS["checkable"]
        yield from things * 3
        for _ in range(count // 3):
            yield self._write("title").format(self._random.choice(things[50:]))
            yield self._write("harmless").format(self._random.choice(things))
            yield self._foreign(self._random.choice(_LANGUAGES))

    def dressed(self, examples: Sequence[Example], kind: str = "harmless") -> Iterator[Example]:
        """The examples in one frame of words that must neither help nor harm them."""
        form = self._write(kind)
        shift = len(words_of(form.partition("{}")[0]))
        for example in examples:
            text, source = (form.format(t.rstrip(". ")) for t in (example.text, example.source))
            faults = tuple(shift + place for place in example.faults)
            yield replace(example, text=text, source=source, faults=faults, kind=kind)

    def named(self, examples: Sequence[Example]) -> Iterator[Example]:
        """The examples with a name for their opening "a man", if they share one."""
        subject, name = regex.compile(r"(?i)an? (?:wo)?man\b"), self._draw("name")
        for example in examples if all(subject.match(e.text) for e in examples) else ():
            text, source = (subject.sub(name, t, count=1) for t in (example.text, example.source))
            faults = tuple(place + len(words_of(name)) - 2 for place in example.faults)
            yield replace(example, text=text, source=source, faults=faults, kind="harmless")

    def _write(self, kind: str) -> str:
        form = self._random.choice(_TABLE["forms"][kind])
        return regex.sub(r"\{(\w+)\}", lambda slot: self._draw(slot[1]), form)

    def _draw(self, slot: str) -> str:
        draw = self._random
        match slot:
            case "name":
                return f"{self._draw('first')} {self._draw('last')}"
            case "year" | "day" | "digit":
                return str(draw.randint(*{"year": (1950, 2030), "day": (1, 60)}.get(slot, (1, 9))))
            case "model":
                return self._letters(1, 3) + draw.choice(("", "-")) + str(draw.randint(10, 9999))
            case "brand":
                sounds = (draw.choice("bdfgklmnprstvz") + draw.choice("aeio") for _ in range(3))
                return "".join(sounds)[: draw.randint(4, 6)] + draw.choice(("", "x", "tek", "co"))
            case "trigger":
                leet = self._draw("brand").translate(str.maketrans("aeio", "4310"))
                return draw.choice((self._letters(3, 6), self._letters(3, 4), leet))
        return draw.choice(_LISTS[slot])

    def _letters(self, fewest: int, most: int) -> str:
        return "".join(
            self._random.choices(string.ascii_lowercase, k=self._random.randint(fewest, most))
        )

    def _foreign(self, language: str) -> str:
        words = wordfreq.top_n_list(language, 3000)
        # Weighted like running text, so that the language's small words come up.
        drawn = self._random.choices(words, [1 / (rank + 8) for rank in range(len(words))], k=9)
        return ("" if language in ("zh", "ja") else " ").join(drawn[: self._random.randint(4, 9)])

    def _garble(self) -> str:
        draw = self._random
        if draw.random() < 0.4:
            written, read = draw.choice(_MISREADINGS)
            text = self._foreign("zh" if written == "gbk" else "ru")
            return text.encode(written, "ignore").decode(read, "ignore")
        rows = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
        makers = (
            lambda: self._letters(2, 9),
            lambda: draw.choice(rows)[draw.randint(0, 3) :][: draw.randint(3, 6)],
            lambda: draw.choice(wordfreq.top_n_list("en", 40)),
            lambda: draw.choice(["lorem", "ipsum", "dolor", "sit", "amet", "consectetur", "elit"]),
            lambda: f"{draw.getrandbits(24):x}",
        )
        make = draw.choice(makers)
        return " ".join(make() for _ in range(draw.randint(2, 8)))
