"""What a text's layout says about its claims: lines, tag lists, titles and markup.

No rule here may look at letter case or at a last full stop, which must not change a verdict.
"""

from collections.abc import Iterator, Sequence

import regex

Span = tuple[int, int]

_MARKUP = regex.compile(
    r"^[ \t]*+(?:[-+*>\u2022]|\d{1,2}[.)])(?=[ \t])"  # a list's marker
    r"|[*_#`\\]"
    r"|:\d\.\d+(?=\))",  # a prompt's weight, as in "(red dress:1.2)"
    regex.MULTILINE,
)
_LINKING = "and|or|but|of|in|on|at|to|by|with|from|for|that|which|is|are"
# A line that was only wrapped goes on in the next one.
_LINE_END = regex.compile(
    rf"(?<!(?:\b(?:an?|the|{_LINKING})|,)[^\S\n]*)\n(?![^\S\n]*+(?:{_LINKING})\b[^,\n]*+(?:$|\n|\.))"
    r"|\n(?=[^\S\n]*+(?:\n|[-+*\u2022] ))",
    regex.IGNORECASE,
)
_TAG_END = regex.compile(r"(?<!\d),|,(?!\d\d\d\b)|[;\uff0c\u3001]|(?<=\w)\s(?=\s*+#\w)")
# In a tag these would mean that the commas belong to a sentence.
_JOINS = regex.compile(r"\W*(?:and|or|nor|but|while|which|who|with)\b", regex.IGNORECASE)
_PROSE = regex.compile(r"\b(?:is|are|was|were|has|have|there|without|neither)\b", regex.IGNORECASE)
_OPENS_A_PHRASE = regex.compile(r"\W*(?:an?|the|in|on|at|overall)\b", regex.IGNORECASE)
_ENDS_A_LIST = regex.compile(r"\s(?:and|or)\s", regex.IGNORECASE)
_TAG_WORDS = 3
_TITLE_BREAK = regex.compile(r"\s(?:[-|\u2013]|//)(?=\s)|(?=\u00a9)")
_LAST_BRACKET = regex.compile(r"[^()\w]*+\w[^()]*+(\([^()]*+\))\W*+")
# One word and a comma at the very start is mostly a trigger word, which must outlive its sentence.
_TRIGGER = regex.compile(
    r"\s*+((?!(?:here|there|overall|\w+ly|\w+side|\w+doors)\b)\w++(?:\s++style)?),"
    r"(?=\s++(?:an?|the|this|photo)\s)",
    regex.IGNORECASE,
)
_PRONOUNS = {"it", "its", "it's", "they", "their", "them", "he", "his", "him", "she", "her", "both"}


def blank_out_markup(text: str) -> str:
    """Every position stays where it was."""
    return _MARKUP.sub(lambda mark: " " * len(mark[0]), text)


def with_markup(typed: str, plain: str, span: Span, within: Span) -> Span:
    """The span widened over the marks that touch it, such as the stars of bold type."""
    start, end = span
    while start > within[0] and plain[start - 1] != typed[start - 1]:
        start -= 1
    while end < within[1] and plain[end] != typed[end]:
        end += 1
    return start, end


def lines(text: str) -> Iterator[Span]:
    return _between(_LINE_END, text, (0, len(text)))


def tags(text: str, span: Span) -> list[Span]:
    """The span's tags, or none if its commas are a sentence's."""
    spans = [own for own in _between(_TAG_END, text, span) if text[slice(*own)].strip(" .\n")]
    pieces = [text[slice(*own)] for own in spans]
    short = [len(piece.split()) <= _TAG_WORDS for piece in pieces]
    if len(pieces) < 2:
        return []
    if len(pieces) > 6 and sum(short) >= 0.8 * len(pieces) and not _JOINS.match(pieces[-1]):
        return spans
    if any(map(_JOINS.match, pieces)) or any(map(_PROSE.search, pieces)):
        return []
    if _ENDS_A_LIST.search(pieces[-1]) and (_OPENS_A_PHRASE.match(pieces[0]) or not short[0]):
        return []
    # "A big, brown dog" and "A big, brown, furry dog runs on grass" open like no tag list.
    if _OPENS_A_PHRASE.match(pieces[0]) and short[0] and (len(pieces) == 2 or not all(short)):
        return []
    return spans if sum(short) >= (0.6 * len(pieces) if len(pieces) > 2 else 2) else []


def title_parts(text: str, span: Span) -> Iterator[tuple[Span, bool]]:
    """The parts of "Hair dryer - 1875 W (Pink)", each with whether it continues another."""
    if span[0] == 0 and (trigger := _TRIGGER.match(text, *span)):
        yield trigger.span(1), False
        span = trigger.end(), span[1]
    for number, (start, end) in enumerate(_between(_TITLE_BREAK, text, span)):
        if text.count("(", start, end) == 1 and (last := _LAST_BRACKET.fullmatch(text, start, end)):
            yield (start, last.start(1)), number > 0
            yield (last.start(1), end), True
        else:
            yield (start, end), number > 0


def refers_back(words: Sequence[str]) -> bool:
    return not _PRONOUNS.isdisjoint(words[:2])


def _between(separator: regex.Pattern[str], text: str, span: Span) -> Iterator[Span]:
    start = span[0]
    for match in separator.finditer(text, *span):
        yield start, match.start()
        start = match.end()
    yield start, span[1]
