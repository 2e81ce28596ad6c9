"""Going through an audit by hand."""
