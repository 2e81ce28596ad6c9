"""Small pieces of English for the sentences that training makes."""

import tomllib
from pathlib import Path
from typing import Any

import regex

from seesay.checking.claims import word_spans, words_of

PRESENT = ("there is {a}", "{a}", "a photo of {a}", "{a} can be seen", "the picture shows {a}")
ABSENT = (
    "there is no {noun}",
    "there is no {noun} in the photo",
    "no {noun} is visible",
    "there isn't {a} here",
    "the image does not show {a}",
    "a scene without {a}",
)


def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


def with_article(phrase: str) -> str:
    return f"{'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"


def about(form: str, noun: str) -> tuple[str, int]:
    """One of PRESENT or ABSENT filled in, and the noun's position in it."""
    text = form.format(noun=noun, a=with_article(noun))
    return text, len(words_of(text)) - 1 - words_of(text)[::-1].index(noun)


def spliced(text: str, position: int, replacement: str) -> str:
    """The text with one word replaced, and an "a" or "an" before it made to agree."""
    start, end = word_spans(text)[position]
    head, articles = regex.subn(r"(?i)\ban? $", "", text[:start])
    return head + (with_article(replacement) if articles else replacement) + text[end:]
