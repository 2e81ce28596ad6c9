"""Which captioner, or which group of rows, says the fewest false things."""
