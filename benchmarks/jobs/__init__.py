"""Ordinary jobs: each as a graph, written the obvious way, and as loops fused by hand for Numba."""
