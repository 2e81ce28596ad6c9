"""Cutting a text into claims that are short enough to judge whole, and those into words."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

from seesay.backbones.tokens import blank_out_controls, normalise
from seesay.checking import layout
from seesay.checking.layout import Span
from seesay.errors import InputError

MAX_CHARACTERS = 20_000
# The tower reads 63 tokens, but one false clause counts for little among that many.
MAX_CLAIM_TOKENS = 40

_LETTERS = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u00ad]*"
_WORD = regex.compile(rf"{_LETTERS}(?:['\u2019]{_LETTERS})*|\p{{Extended_Pictographic}}")
_ABBREVIATION = r"\p{L}|mrs?|ms|dr|prof|st|mt|ft|jr|sr|vs|etc|approx|fig|inc|ave|capt|sgt|lt"
# No rule here may look at letter case, which must not change a verdict.
_SENTENCE_END = regex.compile(
    rf"(?:[!?\u2026]|\.(?<!(?:^|[\s.(])(?:{_ABBREVIATION})\s*\.))[\"'\u201d\u2019)\]]*(?=\s)"
    r"|[\u3002\uff01\uff1f\u0964]"
    r"|\n(?=[ \t]*[-*\u2022] )",
    regex.IGNORECASE,
)
_CUTS_BEST_FIRST = [
    regex.compile(pattern, regex.IGNORECASE)
    for pattern in (
        r"[;:](?=\s)|[\u2014\uff1b]|(?<=\p{L}{2})\.(?=\p{L})",
        r",(?=\s)|[\uff0c\u3001]",
        r"\s(?=(?:and|but|while|as|with)\s)",
        r"(?<=\S)\s",
        r"\X",
    )
]


@dataclass(frozen=True)
class ClaimText:
    """Spans index the user's string; `sentence` and `words` are spelt for the text tower."""

    span: Span
    sentence: str
    word_spans: list[Span]
    words: list[str]
    context: str = ""  # the sentence before, if this one leans on it


def word_spans(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    return [word.span() for word in _WORD.finditer(text, start, end)]


def words_of(text: str) -> list[str]:
    return [normalise(word) for word in _WORD.findall(text)]


def readable_text(text: str) -> str:
    """The text with its control tokens blanked out, or an error if it cannot be judged."""
    if not isinstance(text, str):
        raise InputError(f"the text must be a string, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text has {len(text):,} characters: the limit is {MAX_CHARACTERS:,}")
    text = blank_out_controls(text)
    if not _WORD.search(text):
        raise InputError("the text has no words" if text.strip() else "the text is blank")
    return text


def split_claims(
    text: str, count_tokens: Callable[[str], int], *, by_layout: bool = True
) -> list[ClaimText]:
    """Every word of the text falls in exactly one claim.

    Without `by_layout` only sentences count, not lines, tags or markup. Heads of format 1 were
    trained that way.
    """
    typed = readable_text(text)
    plain = layout.blank_out_markup(typed) if by_layout else typed
    plain = plain if _WORD.search(plain) else typed
    claims: list[ClaimText] = []
    for unit, continues in _units(typed, plain) if by_layout else _only_sentences(typed):
        for number, (start, end) in enumerate(_parts(plain, unit, count_tokens)):
            if not (spans := word_spans(plain, start, end)):
                continue
            words = words_of(plain[start:end])
            leans = by_layout and claims and (continues or number or layout.refers_back(words))
            context = claims[-1].sentence if leans else ""
            span = layout.with_markup(typed, plain, (start, end), unit)
            claims.append(ClaimText(span, normalise(plain[start:end]), spans, words, context))
    return claims


def _only_sentences(text: str) -> Iterator[tuple[Span, bool]]:
    return ((sentence, False) for sentence in _sentences(text, (0, len(text))))


def _units(typed: str, plain: str) -> Iterator[tuple[Span, bool]]:
    """Sentences, tags and a title's parts, each with whether it continues the one before."""
    for line in layout.lines(typed):
        for sentence in _sentences(plain, line):
            if tags := layout.tags(typed, sentence):
                yield from ((tag, False) for tag in tags)
            else:
                yield from layout.title_parts(plain, sentence)


def _sentences(text: str, span: Span) -> Iterator[Span]:
    start = searched = span[0]
    for stop in _SENTENCE_END.finditer(text, *span):
        # A stop with no letter before it, as in a numbered list, ends nothing.
        if any(map(str.isalpha, text[searched : stop.end()])):
            yield start, stop.end()
            start = stop.end()
        searched = stop.end()
    yield start, span[1]


def _parts(text: str, span: Span, count_tokens: Callable[[str], int]) -> Iterator[Span]:
    """Halve a span at its most natural break until each part is short enough."""
    piece = text[span[0] : span[1]]
    start, end = span[1] - len(piece.lstrip()), span[0] + len(piece.rstrip())
    if end - start <= 1 or count_tokens(normalise(piece)) <= MAX_CLAIM_TOKENS:
        yield start, end
        return
    cut = _best_cut(text, start, end)
    yield from _parts(text, (start, cut), count_tokens)
    yield from _parts(text, (cut, end), count_tokens)


def _best_cut(text: str, start: int, end: int) -> int:
    # Distances count only visible characters, so that stray spaces cannot move the cut.
    visible = [0]
    for character in text[start:end]:
        visible.append(visible[-1] + (not character.isspace()))

    def off_centre(cut: int) -> float:
        return abs(visible[cut - start] / visible[-1] - 0.5)

    for pattern in _CUTS_BEST_FIRST:
        cuts = (match.end() for match in pattern.finditer(text, start, end))
        cut = min(cuts, key=off_centre, default=end)
        if off_centre(cut) <= 0.3:
            return cut
    return (start + end) // 2
