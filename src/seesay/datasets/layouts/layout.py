"""What a layout states about itself, and what its parts do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Protocol

from seesay.datasets.layouts.copying import Copy
from seesay.datasets.layouts.inventory import Inventory
from seesay.datasets.pair import UNREADABLE, Pair, ReadOptions
from seesay.errors import InputError


class Part(Protocol):
    """One file of a data set, or a folder of loose files."""

    @property
    def source(self) -> str: ...

    def stamps(self) -> Iterator[object]:
        """What changes whenever the pairs do, without reading them."""

    def pairs(self) -> Iterator[Pair]: ...

    def export(self, copy: Copy) -> None:
        """Write the files that change, and say which others go. The rest arrive by themselves."""


class Certainty(IntEnum):
    """How sure a layout is that the files are of its kind. The surest reads them."""

    NONE = 0
    POSSIBLE = 1  # they may be a stray README, backup or logo.txt
    LIKELY = 2
    EVIDENT = 3  # two layouts that are this sure are a doubt
    DECLARED = 4  # a file's name says so


@dataclass
class Reading:
    """What a layout makes of some files. If it is the one chosen, any `refusal` is raised."""

    parts: Sequence[Part]
    fit: Certainty
    notes: list[str] = field(default_factory=list)
    refusal: InputError | None = None

    @classmethod
    def of(cls, parts: Sequence[Part], *, is_evident: bool) -> "Reading":
        return cls(
            parts,
            (Certainty.EVIDENT if is_evident else Certainty.POSSIBLE) if parts else Certainty.NONE,
        )


@dataclass(frozen=True)
class Layout:
    name: str
    looks_for: str
    read: Callable[[Inventory, ReadOptions], Reading]
    needs_text: bool = True  # else photos with no text at all are still worth a report
    has_companions: bool = True  # whether files named after a photo go when it goes
    is_everywhere: bool = False  # most folders have such files, so skipping them needs no note


def pairs_of(parts: Iterable[Part]) -> Iterator[Pair]:
    """Every pair, in the same order each time. A file that fails ends in a row saying so."""
    for part in parts:
        try:
            yield from part.pairs()
        except (InputError, OSError) as error:
            yield Pair(part.source, UNREADABLE, None, None, None, str(error), False)
