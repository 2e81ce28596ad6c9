"""The file that pairs made by hand are saved in."""

from pathlib import Path

from seesay.datasets.collection.anchors import anchor_column, anchor_of
from seesay.datasets.collection.link_tables import read_pairs
from seesay.datasets.collection.reading import Collection
from seesay.datasets.tables import read_table, write_csv
from seesay.errors import InputError, SeesayError
from seesay.files import StrPath, refuse_to_overwrite, stamp_of

RowPair = tuple[int, int]
_SIDES = ("left", "right")


class SavedPairs:
    """`out` is read first if it exists, and written after every change. `known` is only read.

    Those of the known pairs that were removed are listed in a second file beside `out`, or the
    next start would bring them back.
    """

    def __init__(
        self, left: Collection, right: Collection, out: StrPath, known: StrPath | None
    ) -> None:
        self.out, self._collections = Path(out), (left, right)
        if self.out.suffix.lower() != ".csv":
            raise InputError(f"{out} must be a file name ending in .csv")
        self._removed_list = self.out.with_suffix(".removed.csv")
        inputs: list[StrPath] = [left.path, right.path, *left.files, *right.files]
        for output in (self.out, self._removed_list):
            refuse_to_overwrite(output, [*inputs, known] if known else inputs)
        self._stamp, saved = stamp_of(self.out), self._read_own(self.out)
        self._removed = set(self._read_own(self._removed_list) if self._stamp else [])
        self._known = self._read(known) if known else []
        given = [pair for pair in self._known if pair not in self._removed]
        self.pairs = list(dict.fromkeys(saved + given))  # the quality estimate needs their order

    def save(self, pairs: list[RowPair]) -> None:
        if stamp_of(self.out) not in (self._stamp, None):
            raise InputError(f"another program has changed {self.out}: start seesay serve again")
        removed = {*self._removed, *self._known} - set(pairs)
        try:
            # In this order, a stop between the two writes loses no pair: `out` has the last word.
            if removed:
                self._write(self._removed_list, sorted(removed))
            self._write(self.out, pairs)
            self.pairs, self._removed, self._stamp = pairs, removed, stamp_of(self.out)
            if not removed:
                self._removed_list.unlink(missing_ok=True)
        except PermissionError as error:
            raise SeesayError(
                f"cannot write {self.out} ({error.strerror}): is it open in another program?"
            ) from error

    def _read(self, path: StrPath) -> list[RowPair]:
        return [(ours, theirs) for ours, theirs in read_pairs(path, *self._collections)[0].tolist()]

    def _read_own(self, path: Path) -> list[RowPair]:
        """Only a file that could be written again with nothing lost is carried on with."""
        if not path.exists():
            return []
        table = read_table(path, names=_SIDES)
        ids, ours = table.matching(_SIDES), table.matching([*_SIDES, *self._anchors])
        is_whole = len(ids) == 2 and all(row.cells[n] for row in table.rows() for n in ids)
        if len(ours) < len(table.columns) or not is_whole:
            raise InputError(
                f"{path} holds more than whole pairs under left and right:"
                " give it as --pairs, and choose a new name for --out"
            )
        return self._read(path)

    @property
    def _anchors(self) -> dict[str, int]:
        """The column for each side that has no ids, with that side's place in a pair."""
        columns = map(anchor_column, self._collections, _SIDES)
        return {column: side for side, column in enumerate(columns) if column}

    def _write(self, path: Path, pairs: list[RowPair]) -> None:
        sides, anchors = self._collections, self._anchors
        rows = (
            [sides[side].ids[pair[side]] for side in (0, 1)]
            + [anchor_of(sides[side], pair[side]) for side in anchors.values()]
            for pair in pairs
        )
        write_csv(path, [*_SIDES, *anchors], rows)
