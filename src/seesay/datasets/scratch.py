"""Sorting on disk, so that a million file names take no more memory than a thousand."""

import marshal
import sqlite3
import weakref
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any


class DiskGroups:
    """Plain values gathered under text keys, in a temporary file that nothing else can open."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE TABLE items (key BLOB, value BLOB)")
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
