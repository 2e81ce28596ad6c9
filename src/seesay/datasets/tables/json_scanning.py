"""A JSON document of any size, a value at a time, each with the text that it was typed as."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from seesay.errors import InputError

MAX_DEPTH = 100
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
CLOSERS = {"[": "]", "{": "}"}
_BLOCK = 1 << 16
_MARGIN = 16  # a number or a word such as -Infinity may be cut by the end of the buffer
_SPACE = re.compile(r"[ \t\r\n]*")
_GAP = re.compile(r"[ \t\r\n]*,?[ \t\r\n]*")
_COLON = re.compile(r"[ \t\r\n]*:?[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class Child(NamedTuple):
    """What comes before an item's or a member's value: any comma, then any `"key": `."""

    gap: str
    label: str
    key: str | None


class JsonScanner:
    def __init__(self, file: TextIO, name: object) -> None:
        self._file, self._name = file, name
        self._buffer, self._at, self._depth = "", 0, 0
        self.closing = ""  # the end of the array or object whose children were last run through

    def space(self) -> str:
        return self._take(_SPACE)

    def peek(self) -> str:
        """The next character, or "" at the end."""
        if self._at == len(self._buffer):
            self._read_more()
        return self._buffer[self._at : self._at + 1]

    def value(self) -> tuple[Any, str]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos + _MARGIN > len(self._buffer) or "Unterminated" in error.msg
                if is_cut and self._read_more():
                    continue
                raise self._invalid(error.msg.removesuffix(" at"), error.pos) from None
            except RecursionError:
                raise InputError(f"{self._name} is {TOO_DEEP}") from None
            except ValueError:
                raise self._invalid("a number is too long", self._at) from None
            if end + _MARGIN > len(self._buffer) and self._read_more():
                continue
            raw, self._at = self._buffer[self._at : end], end
            if is_too_deep(value, raw, MAX_DEPTH - self._depth):
                raise InputError(f"{self._name} is {TOO_DEEP}")
            return value, raw

    def children(self) -> Iterator[Child]:
        """Of the array or object that starts here. The caller reads each one's value."""
        opener, is_first = self.peek(), True
        self._at += 1
        self._depth += 1
        while True:
            gap = self._take(_GAP)
            if self.peek() == CLOSERS[opener] and "," not in gap:
                break
            if ("," in gap) == is_first:
                raise self._invalid(f"Expecting one ',' or a '{CLOSERS[opener]}'", self._at)
            key, label, is_first = None, "", False
            if opener == "{":
                key, label = self.value()
                label += (colon := self._take(_COLON))
                if not isinstance(key, str) or ":" not in colon:
                    raise self._invalid("Expecting a key and ':'", self._at)
            yield Child(gap, label, key)
        self._at += 1
        self._depth -= 1
        self.closing = gap + CLOSERS[opener]

    def items(self) -> Iterator[tuple[Any, str]]:
        """The values in the array or object that starts here. Any other value holds none."""
        if self.peek() in CLOSERS:
            yield from (self.value() for _ in self.children())
        else:
            self.value()

    def end(self) -> str:
        space = self.space()
        if self.peek():
            raise self._invalid("Extra data", self._at)
        return space

    def _take(self, pattern: re.Pattern[str]) -> str:
        while True:
            found = pattern.match(self._buffer, self._at)
            end = found.end() if found else self._at
            if end < len(self._buffer) or not self._read_more():
                taken, self._at = self._buffer[self._at : end], end
                return taken

    def _read_more(self) -> bool:
        # An unfinished value is parsed again after each read, so the reads must grow with it.
        if more := self._file.read(max(_BLOCK, 3 * (len(self._buffer) - self._at))):
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _invalid(self, cause: str, at: int) -> InputError:
        near = self._buffer[max(at - 30, 0) : at + 10]
        return InputError(f"{self._name} is not valid JSON: {cause} near {near!a}")


def is_too_deep(value: Any, raw: str, room: int = MAX_DEPTH) -> bool:
    def exceeds(value: Any, room: int) -> bool:
        if not isinstance(value, list | dict):
            return False
        items = value.values() if isinstance(value, dict) else value
        return not room or any(exceeds(item, room - 1) for item in items)

    return raw.count("[") + raw.count("{") > room and exceeds(value, room)
