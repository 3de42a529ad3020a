"""Draws from the rows of a CSR graph in Numba. Every row has enough edges."""

import numpy as np
from numba import prange

from benchmarks.jobs.with_numba import parallel


@parallel
def distinct(offsets, rows, count):
    """Floyd's algorithm."""
    y = np.empty((len(rows), count), np.int64)
    for i in prange(len(rows)):
        first, end = offsets[rows[i]], offsets[rows[i] + 1]
        for j in range(count):
            last = end - count + j
            edge = first + int(np.random.random() * (last + 1 - first))
            for earlier in range(j):
                if y[i, earlier] == edge:
                    edge = last
                    break
            y[i, j] = edge
    return y


@parallel
def weighted_step(offsets, rows, weights):
    y = np.empty((len(rows), 1), np.int64)
    for i in prange(len(rows)):
        edge, end = offsets[rows[i]], offsets[rows[i] + 1]
        total = 0.0
        for each in range(edge, end):
            total += weights[each]
        target = np.random.random() * total
        while edge < end - 1 and target >= weights[edge]:
            target -= weights[edge]
            edge += 1
        y[i, 0] = edge
    return y
