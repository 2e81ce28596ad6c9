"""From claims and photos to verdicts: an item a core on the CPU, or whole batches on a GPU."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from seesay.backbones.views import PreparedPhoto
from seesay.checking.claims import ClaimText
from seesay.checking.verdict import Verdict
from seesay.photos import PhotoError, PhotoFile

CHECKABLE = 0.5  # the gate's chance above which a claim is judged
# The second look's probabilities are multiplied by this power of the quick look's. Heads are
# calibrated with it, so it is part of their format.
QUICK_SHARE = 0.3
REMEMBERED_PHOTOS = 1024  # 300 kB each, and 120 kB more for a second look


@dataclass(frozen=True, eq=False)
class Asked:
    """One text about one photo, whose content `key` names."""

    key: str
    photo: PhotoFile | PreparedPhoto
    text: str
    claims: list[ClaimText]


class Engine(Protocol):
    photos_a_window: int
    texts_a_window: int

    def start(self, asked: Sequence[Asked]) -> Iterator[Verdict | PhotoError]:
        """Begin at once; the iterator waits for each result in turn."""
