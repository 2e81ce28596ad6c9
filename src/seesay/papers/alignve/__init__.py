"""Training and scoring the AlignVE paper's models."""
