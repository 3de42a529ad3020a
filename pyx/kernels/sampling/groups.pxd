# Finds draws in an estimate's weights when a tile has several: the cdf is stored at every CLASS_GROUPth class, and only
# the group that holds a draw is added up. Nothing here branches on a draw.

from cython cimport floating
from libc.stdint cimport int64_t

from abi.kernel cimport TILE
from kernels.sampling.approximate cimport SUM_BLOCK, sum_of_four
from kernels.sampling.cdf cimport DRAW_BATCH, accumulate, bisect
from kernels.sampling.estimate cimport margin_of, rescaling
from kernels.sampling.job cimport Row, store_row
from numerics.axes cimport ceil_divide
from numerics.exponential cimport bits_of_double, double_from
from numerics.philox cimport fill_uniform_doubles

cdef enum:
    CLASS_GROUP = 16


cdef inline void sum_groups(const floating* weights, int64_t groups, double scale, double* sums) noexcept nogil:
    """For at most a tile. As in `sum_blocks`, only four weights are added in their own precision."""
    cdef floating pairs[TILE >> 1]
    cdef double fours[TILE >> 2]
    cdef int64_t i
    for i in range(groups * 8):
        pairs[i] = weights[2 * i] + weights[2 * i + 1]
    for i in range(groups * 4):
        fours[i] = pairs[2 * i] + pairs[2 * i + 1]
    for i in range(groups):
        sums[i] = scale * sum_of_four(fours + 4 * i)


cdef inline void skip_classes(
    const floating* weights, int width, int64_t count, double* targets, int64_t* found
) noexcept nogil:
    """Moves each draw on by `width` classes, a constant, if its target lies beyond their weight."""
    cdef const floating* w
    cdef double weight
    cdef int64_t i, passes
    for i in range(count):
        w = weights + found[i]
        weight = w[0] if width == 1 else w[0] + w[1] if width == 2 else sum_of_four(w)
        if width == 8:
            weight += sum_of_four(w + 4)
        passes = weight <= targets[i]
        targets[i] -= double_from(bits_of_double(weight) & -passes)
        found[i] += width * passes


cdef inline bint find_in_groups(
    const Row* row, const floating* weights, const double* uniforms, int64_t count, int64_t* found
) noexcept nogil:
    """Finds at most DRAW_BATCH draws, and returns whether all are sure."""
    cdef int64_t i, groups = ceil_divide(row.classes, CLASS_GROUP)
    cdef double before, unit, total = row.group_sums[groups - 1]
    cdef double[DRAW_BATCH] targets, margins
    cdef bint is_sure = True
    for i in range(count):
        targets[i] = uniforms[i] * total
    bisect(row.group_sums, groups, targets, count, found)
    for i in range(count):
        before, unit = row.group_sums[found[i] - 1], row.tile_sums[found[i] * CLASS_GROUP // TILE]
        margins[i] = margin_of(row, uniforms[i], total, row.group_sums[found[i]] - before) * unit
        targets[i] = (targets[i] - before) * unit
        found[i] *= CLASS_GROUP
    skip_classes(weights, 8, count, targets, found)
    skip_classes(weights, 4, count, targets, found)
    skip_classes(weights, 2, count, targets, found)
    skip_classes(weights, 1, count, targets, found)
    for i in range(count):
        is_sure &= (margins[i] < targets[i]) & (targets[i] < weights[found[i]] - margins[i]) & (found[i] < row.classes)
    return is_sure


cdef inline bint draw_by_groups(Row* row, const floating* weights) noexcept nogil:
    """As `draw_by_tiles`. Each of `tile_sums` becomes the factor from the cdf's units to that tile's weights'."""
    cdef double uniforms[DRAW_BATCH]
    cdef int64_t found[DRAW_BATCH]
    cdef double* sums
    cdef double scale, total = 0
    cdef int64_t i, count, done = 0
    (row.group_sums - 1)[0] = 0
    for i in range(ceil_divide(row.classes, TILE)):
        count, sums = min(TILE, row.classes - i * TILE), row.group_sums + i * TILE // CLASS_GROUP
        scale = rescaling(row, i) if row.tile_sums[i] > 0 else row.tile_sums[i]  # An empty tile has no shift.
        sum_groups(weights + i * TILE, ceil_divide(count, SUM_BLOCK) * SUM_BLOCK // CLASS_GROUP, scale, sums)
        total, row.tile_sums[i] = accumulate(sums, ceil_divide(count, CLASS_GROUP), total), 1 / scale
    if not total > 0:
        return False
    while done < row.job.samples:
        count = min(DRAW_BATCH, row.job.samples - done)
        fill_uniform_doubles(&row.stream, row.first_uniform + done, count, uniforms)
        if not find_in_groups(row, weights, uniforms, count, found):
            return False
        store_row(row, done, found, count)
        done += count
    return True
