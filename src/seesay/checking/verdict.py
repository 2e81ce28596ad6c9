"""What a check returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from seesay.checking.heatmaps import to_heat
from seesay.checking.notebook import to_html
from seesay.checking.trimming import MIN_SUPPORTED, Trimmed, trim
from seesay.errors import InputError

Label = Literal["supported", "unclear", "contradicted"]
LABELS: tuple[Label, ...] = get_args(Label)
Reason = Literal["graphic", "uncheckable"]
REASONS: dict[Reason, str] = {
    "graphic": "not judged: the picture is a screenshot, chart, logo or document",
    "uncheckable": "not judged: the text says nothing that a photo could settle",
}


@dataclass(frozen=True)
class Word:
    """`start` and `end` index the checked text. `support` runs from 0, contradicted, to 1."""

    text: str
    start: int
    end: int
    support: float


@dataclass(frozen=True)
class Claim:
    """A sentence, line or tag of the text, or one part of a very long sentence.

    One that is not `checkable` is unclear, and has no part in the text's verdict.
    """

    text: str
    start: int
    end: int
    label: Label
    probabilities: dict[str, float]
    checkable: bool = True
    refers_back: bool = field(default=False, repr=False)  # to the claim before, as with "It is red"
    vector: np.ndarray = field(default_factory=lambda: np.zeros(0), repr=False, compare=False)

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end


@dataclass(frozen=True)
class Verdict:
    """Whether a text is true of a photo, why not, and where the model looked."""

    text: str
    label: Label
    probabilities: dict[str, float]
    words: list[Word] = field(repr=False)
    claims: list[Claim] = field(repr=False)
    suspect: Word | None
    photo_size: tuple[int, int] = field(repr=False)
    photo_vector: np.ndarray = field(repr=False, compare=False)
    alignment: np.ndarray = field(repr=False, compare=False)  # words x rows x columns
    reason: Reason | None = None  # why it was left unclear without being judged
    score: float = 0.0  # from 0 to 1; higher is a better caption of this photo
    thumbnail: bytes = field(default=b"", repr=False, compare=False)  # a square JPEG

    @property
    def cleaned(self) -> str:
        """The text without its false sentences, lines or tags, and otherwise as it was typed."""
        return self.trim().text

    def trim(self, min_supported: float = MIN_SUPPORTED) -> Trimmed:
        """`cleaned`, with what was removed and why. A higher `min_supported` removes more."""
        return trim(self.text, self.claims, min_supported)

    def __bool__(self) -> bool:
        raise TypeError('a verdict is not true or false: test verdict.label == "supported"')

    def _repr_html_(self) -> str:
        return to_html(self, REASONS[self.reason] if self.reason else "")

    def heatmap(self, word: Word | str, *, size: tuple[int, int] | None = None) -> np.ndarray:
        """Where the word was looked for, from 0 to 1, as height x width over the upright photo.

        `word` is one of `words`, or its text. `size` is a width and height other than the photo's.
        """
        for row, candidate in zip(self.alignment, self.words, strict=True):
            if candidate == word or candidate.text.casefold() == str(word).casefold():
                return to_heat(row, size or self.photo_size)
        raise InputError(f"{word!r} is not a word of this verdict's text")

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, without the vectors and heatmaps."""
        shown = ("text", "start", "end", "label", "probabilities", "checkable")
        return {
            "text": self.text,
            "label": self.label,
            "probabilities": self.probabilities,
            "score": self.score,
            "cleaned": self.cleaned,
            "reason": self.reason,
            "suspect": asdict(self.suspect) if self.suspect else None,
            "words": [asdict(word) for word in self.words],
            "claims": [{name: getattr(claim, name) for name in shown} for claim in self.claims],
        }
