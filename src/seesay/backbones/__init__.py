"""Photos and text to vectors."""
