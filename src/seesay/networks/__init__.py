"""PyTorch definitions. Import these only when they are needed."""
