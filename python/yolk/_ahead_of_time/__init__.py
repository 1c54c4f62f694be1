"""Builds a NumPy function into a library that C can call."""
