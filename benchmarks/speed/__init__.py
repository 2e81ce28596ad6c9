"""How fast seesay is, beside its peers."""
