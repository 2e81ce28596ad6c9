"""Matching two collections of vectors from a few known pairs. Arrays in, arrays out."""

from seesay.matching.matcher import Matcher
from seesay.matching.methods import METHODS
from seesay.matching.quality import Quality
from seesay.matching.suggestions import suggest

__all__ = ["METHODS", "Matcher", "Quality", "suggest"]
