"""Scatters and segment ops in Numba. Each thread has a table of its own, or whole segments if the ids are sorted."""

import numba
import numpy as np
from numba import prange

from benchmarks.jobs.with_numba import parallel, serial


@parallel
def sum_scalars(values, ids, size):
    threads = numba.get_num_threads()
    tables = np.empty((threads, size), values.dtype)
    for thread in prange(threads):
        own = tables[thread]
        own[:] = 0
        for item in range(len(ids) * thread // threads, len(ids) * (thread + 1) // threads):
            own[np.uint32(ids[item])] += values[item]
    for thread in range(1, threads):
        tables[0] += tables[thread]
    return tables[0]


@parallel
def sum_rows(values, ids, size):
    threads, width = numba.get_num_threads(), values.shape[1]
    tables = np.empty((threads, size, width), values.dtype)
    for thread in prange(threads):
        own = tables[thread]
        own[:] = 0
        for item in range(len(ids) * thread // threads, len(ids) * (thread + 1) // threads):
            into, row = own[np.uint32(ids[item])], values[item]
            for column in range(width):
                into[column] += row[column]
    for segment in prange(size):
        for thread in range(1, threads):
            for column in range(width):
                tables[0, segment, column] += tables[thread, segment, column]
    return tables[0]


@parallel
def sum_sorted_rows(table, picks, ids):
    threads, size = numba.get_num_threads(), ids[-1] + 1
    sums = np.empty((size, table.shape[1]), table.dtype)
    for thread in prange(threads):
        low, high = size * thread // threads, size * (thread + 1) // threads
        sums[low:high] = 0
        for item in range(np.searchsorted(ids, low), np.searchsorted(ids, high)):
            into, row = sums[np.uint32(ids[item])], table[np.uint32(picks[item])]
            for column in range(len(row)):
                into[column] += row[column]
    return sums


@parallel
def softmax(logits, ids, size):
    highest, weights = np.full(size, -3e38, logits.dtype), np.empty_like(logits)
    for item in range(len(ids)):
        highest[np.uint32(ids[item])] = max(highest[np.uint32(ids[item])], logits[item])
    for item in prange(len(ids)):
        weights[item] = np.exp(logits[item] - highest[np.uint32(ids[item])])
    totals = sum_scalars(weights, ids, size)
    for item in prange(len(ids)):
        weights[item] /= totals[np.uint32(ids[item])]
    return weights


@serial
def argmax(values, ids, size):
    highest, positions = np.full(size, -3e38, values.dtype), np.full(size, -1)
    for item in range(len(ids)):
        segment = np.uint32(ids[item])
        if values[item] > highest[segment]:
            highest[segment], positions[segment] = values[item], item
    return positions
