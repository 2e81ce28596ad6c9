"""The experiments of Space Structure Matching."""
