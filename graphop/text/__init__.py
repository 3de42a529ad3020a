"""YAML with positions, the check of its keys, and expression syntax."""
