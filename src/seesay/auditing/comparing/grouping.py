"""The group that --group-by puts each pair in."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from seesay.datasets.pair import Pair
from seesay.datasets.tables import plain_name
from seesay.errors import InputError

MOST_GROUPS = 100
_FOLDER = "folder"


def grouped(pairs: Iterable[Pair], column: str) -> Iterator[Pair]:
    """Without a column of that name, "folder" stands for the folder that holds the caption."""
    seen: set[str] = set()
    for pair in pairs:
        if (group := _group(pair, column)) is not None:
            seen.add(group)
        if len(seen) > MOST_GROUPS:
            raise InputError(
                f"--group-by takes up to {MOST_GROUPS} groups, and {column!r} has more"
            )
        yield pair._replace(group=group)
    if not seen:
        raise InputError(f"the data has no column named {column!r}: try --group-by {_FOLDER}")


def _group(pair: Pair, column: str) -> str | None:
    names, cells = pair.others or ([], [])
    alike = (name for name in names if name and plain_name(name) == plain_name(column))
    if (name := column if column in names else next(alike, None)) is not None:
        return str(cells[names.index(name)])[:200] or "(blank)"
    if column == _FOLDER:
        return str(PurePosixPath(pair.source).parent)
    if pair.others:
        others = ", ".join(repr(name[:40]) for name in names[:20] if name) or "no others"
        raise InputError(
            f"{pair.source} has no column named {column!r} to group by: beside the photos and"
            f" texts it has {others}"
        )
    return None
