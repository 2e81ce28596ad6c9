"""Judge every pair of a data set, resumably, and export the rows worth keeping."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seesay.auditing.exporting.run import Exported, export
    from seesay.auditing.run import audit
    from seesay.auditing.store.folder import Summary

# Imported on first use, so that a process that only decodes photos does not load the model's code.
_HOMES = {
    "Exported": "exporting.run",
    "Summary": "store.folder",
    "audit": "run",
    "export": "exporting.run",
}
__all__ = ["Exported", "Summary", "audit", "export"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
