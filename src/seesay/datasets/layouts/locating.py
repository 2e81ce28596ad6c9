"""Moved to seesay.datasets.locating."""

from seesay.datasets.locating import Locator

__all__ = ["Locator"]
