"""Training, evaluation and the papers' experiments."""
