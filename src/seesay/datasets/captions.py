"""The captions in a cell: one, a list of them, or the assistant's turns in a conversation."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

from seesay.datasets.columns import TEXT_NAMES
from seesay.datasets.tables import cell_text, plain_name
from seesay.datasets.tables.patches import Patch, put
from seesay.datasets.tables.text import decode
from seesay.errors import InputError

_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_WRITTEN_LIST = re.compile(rf"\[(?:\s*+{_QUOTED}\s*+,?+)++\s*+\]")
_KEYS = tuple(map(plain_name, (*TEXT_NAMES, "assistant")))
_TURN_KEYS = ("value", "content", "text")
_ASKING, _ANSWERING = ("human", "user"), ("gpt", "assistant", "model", "bot")
_IMAGE_TOKEN = "<image>"


def captions_in(cell: Any) -> dict[int | None, Any]:
    """Each caption under its index in the cell's list, or the only one under None."""
    listed = _as_list(cell)
    if not listed:
        return {None: cell or ""}
    return {n: item for n, item in enumerate(listed) if _role(item) in ("", *_ANSWERING)} or {
        len(listed): ""  # a question with no answer
    }


def caption_text(value: Any, field: str | None = None) -> str:
    """The text of one caption, which may be a record such as {"raw": "A dog", "tokens": ...}."""
    value = _reach(value, field)[1]
    if isinstance(value, bytes):
        value = decode(value, "the caption")
    if isinstance(value, list | dict):
        raise InputError("the caption is not text: choose the right one with --text-column")
    return str(cell_text(value))


def caption_patch(value: Any, text: str, field: str | None = None) -> Patch:
    """What makes `caption_text` give `text`."""
    keys = _reach(value, field)[0]
    if not keys:
        return text
    patch = put({}, keys, text)
    tokens = value.get("tokens")
    if isinstance(tokens, list) and all(isinstance(token, str) for token in tokens):
        patch["tokens"] = re.sub(r"[^\w\s]", "", text.lower()).split()  # as in Karpathy's files
    return patch


def cell_patch(cell: Any, changes: Mapping[int | None, str | None]) -> Patch:
    """`changes` has a new text, or None to remove it, for some of `captions_in(cell)`."""
    if None in changes:
        text = changes[None] or ""
        return [text] if cell == [] else caption_patch(cell, text)
    items = _as_list(cell) or []
    if isinstance(cell, str):
        return _rewritten_list(cell, changes)
    patch: dict[int, Patch] = {}
    for index, new in changes.items():
        if index == len(items):
            patch[index] = new and _answer(items[-1], new)
        elif index is not None:
            patch[index] = new and caption_patch(items[index], new)
    return _without_questions(items, patch)


def _as_list(cell: Any) -> list[Any] | None:
    """A cell's items if it holds a list, or a list written out as JSON, pandas or NumPy do."""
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


def _rewritten_list(cell: str, changes: Mapping[int | None, str | None]) -> str:
    *pieces, closing = re.split(f"({_QUOTED})", cell)
    gaps, items, kept = pieces[::2], pieces[1::2], list[str]()
    for index, item in enumerate(items):
        if (text := changes.get(index, "")) is not None:
            new = json.dumps(text, ensure_ascii=False) if text else item
            kept.append(gaps[index if kept else 0] + new)
    return "".join(kept) + closing if kept else ""


def _role(turn: Any) -> str:
    """Who speaks, in LLaVA's and ShareGPT's records or in OpenAI's; "" if it is no turn."""
    if not isinstance(turn, dict) or not {"value", "content"} & set(turn):
        return ""
    return str(turn.get("from") or turn.get("role") or "").lower()


def _reach(value: Any, field: str | None) -> tuple[list[Any], Any]:
    """The keys that lead to a caption's text, and what is there."""
    if not isinstance(value, dict):
        return [], value
    keys = {plain_name(str(key)): key for key in value}
    names = [plain_name(field)] if field else _TURN_KEYS if _role(value) else _KEYS
    key = next((keys[name] for name in names if name in keys), field or names[0])
    inner = value.get(key, value)
    for index, part in enumerate(inner if _role(value) and isinstance(inner, list) else ()):
        if isinstance(part, dict) and part.get("type") == "text":
            return [key, index, "text"], part.get("text")
    return [key], inner


def _answer(question: dict[str, Any], text: str) -> dict[str, str]:
    if "from" in question:
        return {"from": "gpt", "value": text}
    return {"role": "assistant", "content": text}


def _without_questions(turns: list[Any], patch: dict[int, Patch]) -> dict[int, Patch]:
    """An answer's question goes with it, and the next question takes over its photo."""
    asked = [index for index, turn in enumerate(turns) if _role(turn) in _ASKING]
    gone = [index for index in asked if patch.get(index + 1, {}) is None]
    shown: list[Any] = []
    for index in asked:
        key = "value" if "value" in turns[index] else "content"
        said = turns[index][key]
        if index in gone:
            patch[index] = None
            if isinstance(said, list):
                shown += [p for p in said if isinstance(p, dict) and p.get("type") != "text"]
            else:
                shown += [_IMAGE_TOKEN] * str(said).count(_IMAGE_TOKEN)
        elif shown:
            text = "\n".join(map(str, [*shown, said]))
            patch[index], shown = {key: [*shown, *said] if isinstance(said, list) else text}, []
    return patch
