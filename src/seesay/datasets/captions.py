"""The captions in a cell: one, a list of them, or the assistant's turns in a conversation."""

import ast
import json
import re
import warnings
from typing import Any

from seesay.datasets.columns import TEXT_NAMES
from seesay.datasets.tables import cell_text, plain_name
from seesay.datasets.tables.text import decode
from seesay.errors import InputError

_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_WRITTEN_LIST = re.compile(rf"\[(?:\s*+{_QUOTED}\s*+,?+)++\s*+\]")


def captions_in(cell: Any) -> dict[int | None, Any]:
    """Each caption under its index in the cell's list, or the only one under None."""
    return dict(enumerate(listed)) if (listed := as_list(cell)) else {None: cell or ""}


def as_list(cell: Any) -> list[Any] | None:
    """A cell's captions if it holds a list, or a list written out as JSON, pandas or NumPy do."""
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str) or not _WRITTEN_LIST.fullmatch(cell.strip()):
        return None
    try:
        return list(json.loads(cell))
    except ValueError:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(quoted) for quoted in re.findall(_QUOTED, cell)]
    except (ValueError, SyntaxError):
        return None


def caption_text(value: Any, field: str | None = None) -> str:
    """The text of one caption, which may be a record such as {"raw": "A dog", "tokens": ...}."""
    if isinstance(value, dict):
        value = value.get(_caption_key(value, field), value)
    if isinstance(value, bytes):
        value = decode(value, "the caption")
    if isinstance(value, list | dict):
        raise InputError("the caption is not text: choose the right one with --text-column")
    return str(cell_text(value))


def _caption_key(record: dict[Any, Any], field: str | None) -> Any:
    keys = {plain_name(str(key)): key for key in record}
    names = [field] if field else TEXT_NAMES
    return next((keys[name] for name in map(plain_name, names) if name in keys), names[0])


def with_caption(value: Any, text: str, field: str | None = None) -> Any:
    """`value`, changed so that `caption_text` gives `text`."""
    if isinstance(value, dict):
        return {**value, _caption_key(value, field): text}
    return text.encode() if isinstance(value, bytes) else text
