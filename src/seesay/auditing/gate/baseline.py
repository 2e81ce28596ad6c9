"""The faults that a team has accepted, in a file for it to commit."""

import json
import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from seesay.auditing.store.decisions import Key
from seesay.errors import InputError
from seesay.files import StrPath, replacing

FORMAT = 1


class Entry(NamedTuple):
    """A fault is known by what the image `says` and its `content`. The rest is for the reader."""

    name: str
    kind: str
    says: str
    content: str  # the SHA-256 of the image's file or, if there is none to read, its address

    @classmethod
    def of(cls, kind: str, image: str | None, key: Key) -> "Entry":
        name = (image or "").partition("?")[0].rpartition("/")[2]
        # Moving a page changes how far up its addresses climb.
        content = re.sub(r"^unread: (?:\.{0,2}/)*", "", key.photo)
        is_known_by_place = not image and content != key.photo
        return cls(name, kind, key.text, "" if is_known_by_place else content)

    @property
    def identity(self) -> tuple[str, str]:
        return self.content, self.says


class Baseline:
    def __init__(self, path: StrPath, *, may_be_new: bool = False) -> None:
        self.path = Path(path)
        is_new = may_be_new and not (self.path.exists() and self.path.stat().st_size)
        self.entries = {entry.identity: entry for entry in ([] if is_new else _read(self.path))}

    def update(self, found: Iterable[Entry], kinds: Container[str]) -> None:
        """Accept what was `found`, and forget other faults of those `kinds`."""
        others = [entry for entry in self.entries.values() if entry.kind not in kinds]
        self.entries = {e.identity: e for e in [*others, *sorted(found, reverse=True)]}
        # A line for each, so that a change to it is a change of whole lines.
        lines = [json.dumps(e._asdict(), ensure_ascii=False) for e in sorted(self.entries.values())]
        listed = ",".join(f"\n    {line}" for line in lines)
        with replacing(self.path) as partial:
            text = f'{{\n  "seesay_baseline": {FORMAT},\n  "accepted": [{listed}\n  ]\n}}\n'
            partial.write_bytes(text.encode())


def _read(path: Path) -> list[Entry]:
    if not path.is_file():
        raise InputError(f"there is no baseline {path}: write one with --update-baseline")
    try:
        stored = json.loads(path.read_bytes())
        if stored["seesay_baseline"] <= FORMAT:
            entries = [
                Entry(*map(entry.__getitem__, Entry._fields)) for entry in stored["accepted"]
            ]
            if all(isinstance(field, str) for entry in entries for field in entry):
                return entries
            raise TypeError
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not a baseline, or is damaged: {error}") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a baseline, or is damaged") from error
    raise InputError(f"{path} was written by a later seesay: upgrade to open it")
