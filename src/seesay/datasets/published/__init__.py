"""The public data sets that the papers and the shipped models use, as they are laid out."""
