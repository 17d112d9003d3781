"""Experiments that anyone can rerun. Each leaves results.json and plot.png in its folder."""
