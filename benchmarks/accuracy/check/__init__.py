"""The checker's accuracy, beside its rivals and its score without the photo."""
