"""Every figure in the docs comes from one of these. README.md says how to run them."""
