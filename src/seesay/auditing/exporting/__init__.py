"""The rows worth keeping, as a new data set."""
