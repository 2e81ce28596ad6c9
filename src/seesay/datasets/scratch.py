"""Collections kept on disk, so that a million items take no more memory than a thousand."""

import marshal
import sqlite3
import weakref
from collections.abc import Iterator, MutableMapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any


class _Temporary:
    """A table in a temporary file that nothing else can open, and that no kill leaves behind."""

    def __init__(self, columns: str) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.execute(f"CREATE TABLE items ({columns})")


class DiskGroups(_Temporary):
    """Plain values gathered under text keys."""

    def __init__(self) -> None:
        super().__init__("key BLOB, value BLOB")
        self._waiting: list[tuple[bytes, bytes]] = []

    def add(self, key: str, value: Any) -> None:
        self._waiting.append((_encoded(key), marshal.dumps(value)))
        if len(self._waiting) >= 1000:
            self._flush()

    def get(self, key: str) -> list[Any]:
        self._flush()
        self._database.execute("CREATE INDEX IF NOT EXISTS by_key ON items (key)")
        found = self._database.execute("SELECT value FROM items WHERE key = ?", [_encoded(key)])
        return [marshal.loads(value) for (value,) in found]

    def __iter__(self) -> Iterator[list[Any]]:
        """Each key's values, in the order of the keys and then as they were added."""
        self._flush()
        items = self._database.execute("SELECT key, value FROM items ORDER BY key, rowid")
        for _, group in groupby(items, itemgetter(0)):
            yield [marshal.loads(value) for _, value in group]

    def _flush(self) -> None:
        self._database.executemany("INSERT INTO items VALUES (?, ?)", self._waiting)
        self._waiting.clear()


def _encoded(key: str) -> bytes:
    return key.encode(errors="surrogatepass")  # a file name need not be valid Unicode


class DiskDict(_Temporary, MutableMapping[Any, Any]):
    """A dictionary of plain values, in the order in which they were last set."""

    def __init__(self) -> None:
        super().__init__("key BLOB UNIQUE, value BLOB")

    def __getitem__(self, key: Any) -> Any:
        query = "SELECT value FROM items WHERE key = ?"
        if found := self._database.execute(query, [_key(key)]).fetchone():
            return marshal.loads(found[0])
        raise KeyError(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        query = "INSERT OR REPLACE INTO items VALUES (?, ?)"
        self._database.execute(query, (_key(key), marshal.dumps(value)))

    def __delitem__(self, key: Any) -> None:
        self._database.execute("DELETE FROM items WHERE key = ?", [_key(key)])

    def __iter__(self) -> Iterator[Any]:
        keys = self._database.execute("SELECT key FROM items ORDER BY rowid")
        return (marshal.loads(key) for (key,) in keys)

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM items").fetchone()[0])

    def __bool__(self) -> bool:
        return self._database.execute("SELECT 1 FROM items").fetchone() is not None


class DiskList(Sequence[Any]):
    """A list of plain values that only grows."""

    def __init__(self) -> None:
        self._items, self._count = DiskDict(), 0

    def append(self, value: Any) -> None:
        self._items[self._count] = value
        self._count += 1

    def __getitem__(self, index: Any) -> Any:
        found = range(self._count)[index]
        return [self._items[n] for n in found] if isinstance(found, range) else self._items[found]

    def __len__(self) -> int:
        return self._count

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


def _key(key: Any) -> bytes:
    return marshal.dumps(key, 2)  # later versions can write equal values differently
