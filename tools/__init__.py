"""The command line, and the loops that join self-play, training and matches."""
