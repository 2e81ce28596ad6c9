"""Readers and writers: the only code that knows how files are laid out."""
