"""How often seesay is right, beside its rivals and controls."""
