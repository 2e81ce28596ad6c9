"""Pairing by hand: ask about the items most worth it, save each answer, and fit again."""

from seesay.linking.by_hand.session import Pairing

__all__ = ["Pairing"]
