"""The default method: pairs anchor the match, and the unpaired items' structure does the rest."""
