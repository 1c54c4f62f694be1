"""Branches and loops whose path only the call knows. See docs/tracer.md."""
