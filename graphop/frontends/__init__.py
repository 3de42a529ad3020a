"""The ways to make a graph. Each only builds the IR."""
