"""Decoding photos and judging their texts, on this machine or on Ray."""
