"""Changes to a value, and how they are made in JSON text so that the rest stays as it was typed.

As in JSON Merge Patch (RFC 7386), a patch of None removes, a mapping patches members, and any
other value replaces. Here a whole number also addresses an item or a member by its position,
and a tuple gives a member a new key beside its patch.
"""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from seesay.datasets.tables.json_scanning import CLOSERS, JsonScanner
from seesay.errors import InputError

Patch = Any
APPEND = "-"  # in an array's patch, as in JSON Pointer: the items to add at its end
_SAME: dict[Any, Any] = {}


def put(patch: dict[Any, Patch], keys: Sequence[Any], value: Patch) -> dict[Any, Patch]:
    """Add the change of one deeply nested value to a patch."""
    inner = patch
    for key in keys[:-1]:
        inner = inner.setdefault(key, {})
    inner[keys[-1]] = value
    return patch


def patched(value: Any, patch: Patch) -> Any:
    if not isinstance(patch, Mapping):
        return patch
    if isinstance(value, list):
        changes = ((item, patch.get(index, _SAME)) for index, item in enumerate(value))
        return [patched(item, change) for item, change in changes if change is not None]
    if not patch:
        return value
    return {**value, **{key: patched(value.get(key), change) for key, change in patch.items()}}


def patched_json(raw: str, patch: Patch, *, escape: bool = False) -> str:
    """`raw` is one JSON value, perhaps with space round it. `escape` keeps new text to ASCII."""
    body = raw.strip()
    before, _, after = raw.partition(body)
    if not isinstance(patch, Mapping):
        new = _dumped(patch, escape)
    elif not patch:
        return raw
    else:
        body = body if body[0] in CLOSERS else f"[{body}]"  # a row of one bare cell
        outline = _scanner(body)
        keys = [(child.key, outline.value())[0] for child in outline.children()]
        positions = {key: index for index, key in enumerate(keys)}  # of a repeated key, the last
        by_position: dict[Any, Patch] = {
            positions.get(key, key): change for key, change in patch.items()
        }
        if body[0] == "[" and (last := max(k for k in [-1, *patch] if k != APPEND)) >= len(keys):
            by_position[APPEND] = [patch.get(index) for index in range(len(keys), last + 1)]
        added = {k: v for k, v in by_position.items() if isinstance(k, str) and body[0] == "{"}
        new = "".join(patched_stream(_scanner(body), by_position, escape=escape, added=added))
    return before + new + after


def patched_stream(
    scanner: JsonScanner,
    patch: Mapping[Any, Patch],
    *,
    escape: bool,
    added: Mapping[str, Any] = _SAME,
    salvage: bool = False,
) -> Iterator[str]:
    """The array or object that starts here. A child is streamed too if its patch is on disk.

    With `salvage`, it ends where the text stops being JSON.
    """
    opener, gaps, count = scanner.peek(), ["", ", "], 0
    yield opener
    try:
        for position, (gap, label, key) in enumerate(scanner.children()):
            gaps[min(position, 1)] = gap
            change = patch.get(position, _SAME if key is None else patch.get(key, _SAME))
            if isinstance(change, tuple):
                label, change = f"{_dumped(change[0], escape)}: ", change[1]
            if isinstance(change, Mapping) and not isinstance(change, dict):
                pieces: Any = patched_stream(scanner, change, escape=escape, salvage=salvage)
            else:
                raw = scanner.value()[1]
                if change is None:
                    continue
                pieces = [patched_json(raw, change, escape=escape) if change != _SAME else raw]
            yield (gap if count else gaps[0]) + label
            yield from pieces
            count += 1
        closing = scanner.closing
    except InputError:
        if not salvage:
            raise
        closing = CLOSERS[opener]
    items = [_dumped(item, escape) for item in (patch.get(APPEND, ()) if opener == "[" else ())]
    items += [f"{_dumped(key, escape)}: {_dumped(value, escape)}" for key, value in added.items()]
    yield from (gaps[bool(count + index)] + item for index, item in enumerate(items))
    yield closing


def _scanner(text: str) -> JsonScanner:
    return JsonScanner(io.StringIO(text, newline=""), "the record")


def _dumped(value: Any, escape: bool) -> str:
    text = json.dumps(value, ensure_ascii=escape)
    return text.encode(errors="backslashreplace").decode()  # half a surrogate pair stays escaped
