"""Losses, optimisers and training steps. These need the `train` extra."""
