"""Graphs: their reader, their lowering to plans, and the class that runs them."""
