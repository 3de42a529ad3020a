"""Errors, limits, dtypes, and the intake of arrays."""
