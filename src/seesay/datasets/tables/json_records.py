"""JSON and JSON Lines as a stream of records."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple

from seesay.datasets.filenames import names_a_photo
from seesay.datasets.tables.cells import plain_name
from seesay.datasets.tables.json_scanning import TOO_DEEP, JsonScanner, is_too_deep
from seesay.datasets.tables.text import TextFile, bounded_lines, undecoded_problem
from seesay.errors import InputError

MAX_LINE_CHARACTERS = 64_000_000
_OUTLINED_KEYS = 5000


class JsonRecord(NamedTuple):
    number: int
    value: Any
    problem: str | None = None
    raw: str = ""


class JsonShape(NamedTuple):
    """How a file holds its records.

    lines: one a line. array: `[...]`. wrapped: `{key: [...]}`. columns: `{column: values}`, as
    pandas writes. mapping: `{id: value}`. single: the file is one record.
    """

    kind: str
    key: str = ""


@contextmanager
def scanning(source: TextFile) -> Iterator[JsonScanner]:
    with source.open() as file:
        scanner = JsonScanner(file, source.path)
        scanner.space()
        yield scanner


def find_shape(source: TextFile, names: Collection[str]) -> JsonShape:
    """Judge by the content, since either suffix is used for both forms. `names` are columns'."""
    with source.open() as file:
        lines = (line.strip() for line in iter(lambda: file.readline(1 << 22), ""))
        start = list(islice(filter(None, lines), 2))
    if len(start) == 2 and _parse_line(1, start[0]).value is not None:
        return JsonShape("lines")
    if start and start[0].startswith("["):
        return JsonShape("array")
    if not start or source.path.suffix.lower() != ".json":
        return JsonShape("lines")
    members, inner_keys = _outline(source)
    if all(re.search(r"\.\w{3,4}$", key) for key in members):  # file names
        return JsonShape("mapping")
    named = {key: kind for key, kind in members.items() if plain_name(key) in names}
    tables = [key for key, kind in members.items() if kind == "records"]
    kinds = set(members.values())
    if "photo" in named.values() and set(tables) <= set(named):
        return JsonShape("single")
    if len(tables) > 1:
        listed = ", ".join(tables[:20])
        raise InputError(f"{source.path} holds several tables ({listed}): save one of them")
    if tables:
        return JsonShape("wrapped", tables[0])
    if len(named) > 1 and "value" in named.values() and len(start) == 1:
        return JsonShape("single")
    # Under each id: a vector, a record or a list of captions.
    has_records = any(plain_name(key) in names for key in inner_keys)
    if not named and (kinds == {"numbers"} or has_records):
        return JsonShape("mapping")
    return JsonShape("mapping" if kinds & {"value", "photo"} else "columns")


def has_members(source: TextFile, keys: tuple[str, ...]) -> bool:
    """Whether the file is one object with all of `keys`."""
    lacking = set(keys)
    with suppress(InputError), scanning(source) as scanner:
        for child in islice(scanner.children(), _OUTLINED_KEYS) if scanner.peek() == "{" else ():
            if not (lacking := lacking - {child.key}):
                break
            _skip(scanner)
    return not lacking


def records(source: TextFile, shape: JsonShape) -> Iterator[JsonRecord]:
    if shape.kind == "lines":
        with source.open() as file:
            for number, line in enumerate(bounded_lines(file, MAX_LINE_CHARACTERS), 1):
                if line.strip() and not line.startswith(("//", "```")):
                    yield _parse_line(number, line)
        return
    for number, (value, raw) in enumerate(_values(source, shape), 1):
        yield JsonRecord(number, value, undecoded_problem(raw))


def is_spread(value: Any) -> bool:
    """Whether the members of a mapping's value become columns beside `key`: if they hide none."""
    return isinstance(value, dict) and "key" not in value and list(value) != ["value"]


def columns_of(source: TextFile) -> tuple[dict[str, dict[Any, Any]], list[Any]]:
    """Of the shape "columns": each column's cells by their index, and the rows' indexes."""
    with scanning(source) as scanner:
        columns = {
            name: values if isinstance(values, dict) else dict(enumerate(values))
            for name, values in scanner.value()[0].items()
        }
    return columns, list(dict.fromkeys(index for values in columns.values() for index in values))


def _outline(source: TextFile) -> tuple[dict[str, str], list[str]]:
    """Each top-level member as records, numbers, list, object, photo or value; some inner keys."""
    members: dict[str, str] = {}
    inner_keys: list[str] = []
    with scanning(source) as scanner:
        if scanner.peek() != "{":
            scanner.value()
            return {}, []
        for child in islice(scanner.children(), _OUTLINED_KEYS):
            if scanner.peek() == "[":
                types = {type(value) for value, _ in scanner.items()}
                kind = "records" if dict in types else "list" if types - {int, float} else "numbers"
            elif isinstance(value := scanner.value()[0], dict):
                kind, inner_keys = "object", inner_keys or list(islice(value, 100))
            else:
                kind = "photo" if names_a_photo(value) else "value"
            members[str(child.key)] = kind
    return members, inner_keys


def _values(source: TextFile, shape: JsonShape) -> Iterator[tuple[Any, str]]:
    if shape.kind == "columns":
        columns, indexes = columns_of(source)
        for index in indexes:
            record = {name: values.get(index) for name, values in columns.items()}
            yield record, "".join(cell for cell in record.values() if isinstance(cell, str))
        return
    with scanning(source) as scanner:
        if shape.kind == "array":
            yield from scanner.items()
        elif shape.kind == "single" or scanner.peek() != "{":
            yield scanner.value()
        elif shape.kind == "mapping":
            for child in scanner.children():
                value, raw = scanner.value()
                cells = value if is_spread(value) else {"value": value}
                yield {"key": child.key, **cells}, child.label + raw
        else:
            is_found = False
            for child in scanner.children():
                if child.key != shape.key:
                    _skip(scanner)
                    continue
                if is_found:
                    raise InputError(
                        f"{source.path} has the key {shape.key!r} twice: join the lists"
                    )
                yield from scanner.items()
                is_found = True
        scanner.end()


def _skip(scanner: JsonScanner) -> None:
    for _ in scanner.items():
        pass


def _parse_line(number: int, line: str) -> JsonRecord:
    if len(line) > MAX_LINE_CHARACTERS:
        return JsonRecord(number, None, f"longer than {MAX_LINE_CHARACTERS:,} characters")
    try:
        value = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too deep or long")
        return JsonRecord(number, None, f"not valid JSON ({cause})", line)
    if is_too_deep(value, line):
        return JsonRecord(number, None, TOO_DEEP)
    return JsonRecord(number, value, undecoded_problem(line))
