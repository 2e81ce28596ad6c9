"""The two papers' experiments, reproduced."""
