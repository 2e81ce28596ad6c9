"""Whether a finished audit fails a build, and its faults in the forms that builds read."""

from seesay.auditing.gate.baseline import Baseline
from seesay.auditing.gate.faults import USUAL_FAULTS, Fault, Outcome, find_faults

__all__ = ["USUAL_FAULTS", "Baseline", "Fault", "Outcome", "find_faults"]
