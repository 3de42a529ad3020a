"""Traces NumPy functions. Each step gives NumPy's value and dtype, or an error at the user's line."""
