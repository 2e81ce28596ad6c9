"""Judge every pair of a data set, resumably, and export the rows worth keeping."""

from seesay.auditing.exporting import Exported, export
from seesay.auditing.folder import Summary
from seesay.auditing.run import audit

__all__ = ["Exported", "Summary", "audit", "export"]
