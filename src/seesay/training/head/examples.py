"""One training example, and the label sets that it may carry."""

from dataclasses import dataclass
from pathlib import Path

# Which of supported, unclear and contradicted count as right.
Allowed = tuple[bool, bool, bool]
SUPPORTED: Allowed = (True, False, False)
UNCLEAR: Allowed = (False, True, False)
CONTRADICTED: Allowed = (False, False, True)
NOT_SUPPORTED: Allowed = (False, True, True)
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
