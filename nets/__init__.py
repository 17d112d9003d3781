"""Architectures, model files, inference and training. Playing on a CPU imports no torch."""
