"""Reads graph files."""
