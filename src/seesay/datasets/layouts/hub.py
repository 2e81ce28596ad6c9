"""The files in which Hugging Face describes a data set, and which would go stale in an export."""

import hashlib
import re
from contextlib import suppress
from pathlib import PurePosixPath

from seesay.datasets.layouts.copying import Copy
from seesay.datasets.tables.patches import patched_json
from seesay.errors import InputError

_BOOKKEEPING = re.compile(r"state\.json|dataset_(infos?|dict)\.json|cache-\w+\.arrow")
_CARD_HEAD = re.compile(rb"\s*---\r?\n.*?\n---", re.DOTALL)
_SPLIT_SIZES = re.compile(rb"^( +)splits:\s*\n(?:\1[ -].*\n)+", re.MULTILINE)


def is_bookkeeping(name: str) -> bool:
    return _BOOKKEEPING.fullmatch(PurePosixPath(name).name) is not None


def update_card(copy: Copy) -> None:
    """`load_dataset` refuses data with fewer rows than its card states, and counts them itself."""
    old = copy.original("README.md") if copy.drops_any else b""
    if (head := _CARD_HEAD.match(old)) and b"num_examples" in head[0]:
        copy.target("README.md").write_bytes(_SPLIT_SIZES.sub(b"", head[0]) + old[head.end() :])
        copy.notes.append("README.md no longer states the sizes of the splits, which have changed")


def update_fingerprint(changed: str, copy: Copy) -> None:
    """Under a saved data set's old fingerprint, `map` would give the old rows from its cache."""
    name = PurePosixPath(changed).with_name("state.json").as_posix()
    if changed.endswith(".arrow") and b'"_fingerprint"' in (old := copy.original(name)):
        state = copy.target(name)
        digest = hashlib.sha256(state.read_bytes() if state.exists() else old)
        with (copy.folder / changed).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
        new = old
        with suppress(InputError, UnicodeError):
            new = patched_json(old.decode(), {"_fingerprint": digest.hexdigest()[:16]}).encode()
        state.write_bytes(new)
