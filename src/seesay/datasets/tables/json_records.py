"""JSON and JSON Lines as a stream of records."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import ijson

from seesay.datasets.tables.cells import plain_name
from seesay.datasets.tables.text import bounded_lines, open_text
from seesay.errors import InputError

MAX_DEPTH = 100
MAX_LINE_CHARACTERS = 64_000_000
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


class JsonRecord(NamedTuple):
    number: int
    value: Any
    problem: str | None = None


class JsonShape(NamedTuple):
    """How a file holds its records.

    lines: one a line. array: `[...]`. wrapped: `{key: [...]}`. columns: `{column: values}`, as
    pandas writes. mapping: `{id: value}`.
    """

    kind: str
    key: str = ""


def find_shape(path: Path, names: Collection[str]) -> JsonShape:
    """Judge by the content, since either suffix is used for both forms. `names` are columns'."""
    with open_text(path) as file:
        lines = (line.strip() for line in iter(lambda: file.readline(1 << 22), ""))
        start = list(islice(filter(None, lines), 2))
    if len(start) == 2 and _parse_line(1, start[0]).problem is None:
        return JsonShape("lines")
    if start and start[0].startswith("["):
        return JsonShape("array")
    if not start or path.suffix.lower() != ".json":
        return JsonShape("lines")
    members = _outline(path)
    if all(re.search(r"\.\w{3,4}$", key) for key in members):  # file names
        return JsonShape("mapping")
    tables = [key for key, kind in members.items() if kind == "records"]
    if len(tables) > 1:
        raise InputError(f"{path} holds several tables ({', '.join(tables)}): save one of them")
    if tables:
        return JsonShape("wrapped", tables[0])
    kinds = set(members.values())
    if kinds == {"numbers"} and not any(plain_name(key) in names for key in members):
        return JsonShape("mapping")  # a vector under each id
    return JsonShape("mapping" if "value" in kinds else "columns")


def has_members(path: Path, keys: tuple[str, ...]) -> bool:
    """Whether the file is one object with all of `keys`."""
    lacking = set(keys)
    with suppress(InputError), _events(path) as events:
        for depth, event, value in events:
            if depth == 1 and event == "map_key":
                lacking.discard(value)
            if not lacking or (depth == 1 and event in ("start_array", "end_map")):
                break
    return not lacking


def _outline(path: Path) -> dict[str, str]:
    """Each top-level member of a JSON object, as records, numbers, list, object or value."""
    members: dict[str, str] = {}
    key = ""
    with _events(path) as events:
        for depth, event, value in events:
            if depth == 1 and event == "map_key":
                key = value
                members[key] = "value"
            elif depth == 2 and members and event in ("start_map", "start_array"):
                members[key] = "object" if event == "start_map" else "numbers"
            elif members.get(key) in ("numbers", "list") and not event.startswith("end_"):
                if depth == 3 and event == "start_map":
                    members[key] = "records"
                elif event != "number":
                    members[key] = "list"
    return members


def records(path: Path, shape: JsonShape) -> Iterator[JsonRecord]:
    if shape.kind == "lines":
        with open_text(path, newline=None) as file:
            for number, line in enumerate(bounded_lines(file, MAX_LINE_CHARACTERS), 1):
                if line.strip() and not line.startswith(("//", "```")):
                    yield _parse_line(number, line)
        return
    for number, value in enumerate(_values(path, shape), 1):
        yield JsonRecord(number, value)


def members(path: Path, key: str | None = None) -> Iterator[Any]:
    """The items of the top-level array, or of the array under `key`."""
    with _events(path) as events:
        inside, item_depth = key is None, 1 if key is None else 2
        for depth, event, value in events:
            if key is not None and depth == 1 and event == "map_key":
                inside = value == key
            elif inside and event in ("start_map", "start_array"):
                if depth > item_depth:
                    yield _build(event, events)
            elif inside and depth == item_depth and not event.startswith("end_"):
                yield value


def top_level(path: Path, skip: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """The members of the top-level object, one at a time."""
    with _events(path) as events:
        for depth, event, key in events:
            if depth == 1 and event == "map_key" and key not in skip:
                _, event, value = next(events)
                yield key, _build(event, events) if event.startswith("start_") else value


def _values(path: Path, shape: JsonShape) -> Iterator[Any]:
    if shape.kind in ("array", "wrapped"):
        yield from members(path, shape.key if shape.kind == "wrapped" else None)
    elif shape.kind == "mapping":
        for key, value in top_level(path):
            # Spread out only where that can be undone, and hides nothing.
            is_record = isinstance(value, dict) and "key" not in value and list(value) != ["value"]
            yield {"key": key, **value} if is_record else {"key": key, "value": value}
    else:
        columns = {
            name: values if isinstance(values, dict) else dict(enumerate(values))
            for name, values in top_level(path)
        }
        for index in dict.fromkeys(index for values in columns.values() for index in values):
            yield {name: values.get(index) for name, values in columns.items()}


def _parse_line(number: int, line: str) -> JsonRecord:
    if len(line) > MAX_LINE_CHARACTERS:
        return JsonRecord(number, None, f"longer than {MAX_LINE_CHARACTERS:,} characters")
    try:
        value = json.loads(line)
    except (ValueError, RecursionError) as error:
        return JsonRecord(
            number, None, f"not valid JSON ({getattr(error, 'msg', 'too deep or long')})"
        )
    if line.count("[") + line.count("{") > MAX_DEPTH and _is_too_deep(value):
        return JsonRecord(number, None, _TOO_DEEP)
    return JsonRecord(number, value)


def _is_too_deep(value: Any, room: int = MAX_DEPTH) -> bool:
    if not isinstance(value, list | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not room or any(_is_too_deep(item, room - 1) for item in items)


def _build(event: str, events: Iterator[tuple[int, str, Any]]) -> Any:
    """The object or array that has just started."""
    built: Any = {} if event == "start_map" else []
    key = None
    for _, event, value in events:
        if event == "map_key":
            key = value
            continue
        if event in ("end_map", "end_array"):
            break
        if event in ("start_map", "start_array"):
            value = _build(event, events)
        if key is None:
            built.append(value)
        else:
            built[key] = value
    return built


@contextmanager
def _events(path: Path) -> Iterator[Iterator[tuple[int, str, Any]]]:
    """Parser events with their depth. ijson's own paths cannot tell `a.jpg` from `a` > `jpg`."""

    pending = 0  # characters read since the last event

    def read(size: int) -> bytes:
        # The parser scans an unfinished string again at each read, so the reads must grow with it.
        nonlocal pending
        size = max(size, pending // 4)
        pending += size
        return text.read(size).encode()

    def with_depth(events: Iterator[tuple[str, Any]]) -> Iterator[tuple[int, str, Any]]:
        nonlocal pending
        depth = 0
        for event, value in events:
            pending = 0
            if event in ("start_map", "start_array"):
                depth += 1
                if depth > MAX_DEPTH:
                    raise InputError(f"{path} is {_TOO_DEEP}")
            yield depth, event, value
            if event in ("end_map", "end_array"):
                depth -= 1

    with open_text(path) as text:
        try:
            yield with_depth(ijson.basic_parse(SimpleNamespace(read=read)))
        except ijson.JSONError as error:
            cause = " ".join(str(error).split()).removesuffix("(right here) ------^")
            raise InputError(f"{path} is not valid JSON: {cause.strip()}") from error
