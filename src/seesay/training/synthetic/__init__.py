"""False sentences made from true ones, labelled by rule."""
