"""Is this sentence true of this photo? Which item goes with which?"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each of these libraries reads its switch when it is imported, so this must come first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

if TYPE_CHECKING:
    from seesay.auditing import audit
    from seesay.checking import Checker, Claim, Verdict, Word
    from seesay.errors import InputError, SeesayError
    from seesay.linking import link
    from seesay.matching import Matcher, suggest

# Imported on first use, so that a command pays only for the parts that it runs.
_HOMES = {
    "auditing": ("audit",),
    "checking": ("Checker", "Claim", "Verdict", "Word"),
    "errors": ("InputError", "SeesayError"),
    "linking": ("link",),
    "matching": ("Matcher", "suggest"),
}
__all__ = [
    "Checker",
    "Claim",
    "InputError",
    "Matcher",
    "SeesayError",
    "Verdict",
    "Word",
    "audit",
    "link",
    "suggest",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"seesay.{home}"), name)
    raise AttributeError(f"module 'seesay' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
