"""Text to claims, claims to word evidence, evidence to a verdict."""

from seesay.checking.checker import Checker, Ranked
from seesay.checking.verdict import LABELS, Claim, Verdict, Word

__all__ = ["LABELS", "Checker", "Claim", "Ranked", "Verdict", "Word"]
