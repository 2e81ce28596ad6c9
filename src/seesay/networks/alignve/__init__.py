"""AlignVE (Cao et al., 2022) and the models that its paper compares, from shared blocks."""
