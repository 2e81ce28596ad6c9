"""Judge every pair of a data set, resumably, and export the rows worth keeping."""

from seesay.auditing.exporting.run import Exported, export
from seesay.auditing.run import audit
from seesay.auditing.store.folder import Summary

__all__ = ["Exported", "Summary", "audit", "export"]
