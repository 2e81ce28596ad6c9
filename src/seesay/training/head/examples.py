"""One training example, and the label sets that it may carry."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from seesay.checking.claims import words_of

# Which of supported, unclear and contradicted count as right.
Allowed = tuple[bool, bool, bool]
SUPPORTED: Allowed = (True, False, False)
UNCLEAR: Allowed = (False, True, False)
CONTRADICTED: Allowed = (False, False, True)
NOT_SUPPORTED: Allowed = (False, True, True)
NOT_CONTRADICTED: Allowed = (True, True, False)
BY_LABEL = {"supported": SUPPORTED, "unclear": UNCLEAR, "contradicted": CONTRADICTED}


@dataclass(frozen=True)
class Example:
    """`faults` are the positions of the words that may be wrong, where that is known.

    `source` is the true sentence that this one was made from, if the two are to be learnt together.
    """

    premise: Path
    text: str
    allowed: Allowed
    kind: str
    faults: tuple[int, ...] = ()
    source: str = ""
    context: str = ""  # the claim before, if this one leans on it


def twins(photo: Path, true: str, false: str, *, kind: str) -> list[Example]:
    """A true sentence and its false twin. The true one is drawn whenever its twin is."""
    return [
        Example(photo, true, SUPPORTED, "source"),
        Example(photo, false, CONTRADICTED, kind, changed_words(true, false), source=true),
    ]


def changed_words(true: str, false: str) -> tuple[int, ...]:
    """The positions in `false` of its new words, leaving out an article that only had to agree."""
    words = words_of(false)
    edits = SequenceMatcher(None, words_of(true), words, autojunk=False).get_opcodes()
    new = [place for tag, _, _, *span in edits if tag != "equal" for place in range(*span)]
    return tuple([place for place in new if words[place] not in ("a", "an", "is", "are")] or new)
