# Fewer draws than classes, without a cdf: estimate each tile's weight, then look inside one tile for each draw.
#
# An estimate decides a draw only if it proves what cdf.pxd would give. Say that every estimated sum of weights is
# within a factor 1 +- e of the truth. For a step of the cdf with weight P before it and Q after, the draw depends on
# the sign of P - u(P + Q) = (1 - u)P - uQ, which is off by at most e((1 - u)P + uQ). Near the draw P = uT, for total
# T, so that is 2eu(1 - u)T. The tile that holds the draw is summed twice, in different orders, which adds e times its
# weight. A float64 addition errs by under 2**-53 P before the step and 2**-53 T after it, so either way it adds under
# 2**-53 uT. cdf.pxd makes one for each class, and an estimate one for each group. `margin_of` allows for all three.
#
# The rough estimate has ROUGH_ERROR for e. Among 128,256 classes of like weight, it leaves one draw in 30 undecided.
# Those go to the fine estimate, in float64, which has FINE_ERROR.

from cython cimport floating
from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport int64_t

from abi.kernel cimport FLOAT64, TILE
from kernels.sampling.approximate cimport (
    FINE_ERROR, MOST_BELOW_SHIFT, ROUGH_ERROR, SUM_BLOCK, pad_to_blocks, shift_for, sum_blocks, sum_of_four,
    weigh_finely, weigh_roughly,
)
from kernels.sampling.cdf cimport DRAW_BATCH, accumulate, bisect
from kernels.sampling.job cimport Row, store_row
from kernels.sampling.logits cimport exact_weights, logit_weight, peak_of, read_classes
from numerics.axes cimport ceil_divide
from numerics.exponential cimport exp64_normal
from numerics.inlining cimport never_inline
from numerics.philox cimport fill_uniform_doubles


cdef inline double summing_error(const Row* row, double uniform) noexcept nogil:
    return (row.classes * uniform + TILE) * 1.25 * 2.0 ** -53


cdef inline double margin_of(const Row* row, double uniform, double total, double part) noexcept nogil:
    """A draw this near a step of the cdf is undecided. The `part` of the total that holds it is summed twice."""
    cdef double error = ROUGH_ERROR if row.is_rough else FINE_ERROR
    return summing_error(row, uniform) * total + error * (2 * uniform * (1 - uniform) * total + part)


cdef inline bint weigh_tile_roughly(
    const Row* row, const char* logits, int64_t count, double shift, float* weights
) noexcept nogil:
    if row.logits.dtype == FLOAT64:
        return weigh_roughly(<const double*>logits, count, shift, weights)
    return weigh_roughly(<const float*>logits, count, <float>shift, weights)


cdef inline void weigh_tile_finely(const Row* row, int64_t first, int64_t count, double* weights) noexcept nogil:
    never_inline()
    cdef double tile[TILE]
    if row.job.normalized:
        exact_weights(row, first, count, weights)
    elif row.logits.dtype == FLOAT64:
        weigh_finely(<const double*>read_classes(row, first, count, tile), count, row.peak, weights)
    else:
        weigh_finely(<const float*>read_classes(row, first, count, tile), count, row.peak, weights)


cdef inline bint keeps_weights(const Row* row) noexcept nogil:
    """Whether the estimated weights are stored. If not, each draw weighs its tile again, which spares the cache."""
    return row.classes <= 4 * TILE * row.job.samples


cdef inline void sum_tiles_roughly(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Sums each tile's rough weights, or gives NaN. A tile tries the last one's shift, so most are weighed once."""
    cdef Row* row = <Row*>context
    cdef double tile[TILE]
    cdef float unkept[TILE]
    cdef float* weights
    cdef const char* logits
    cdef bint fits, is_shift_near = False  # Whether some logit so far is no more than MOST_BELOW_SHIFT below the shift.
    cdef double total, peak, shift = 0
    cdef int64_t count
    while start < stop:
        count = min(TILE, stop - start)
        logits = read_classes(row, start, count, tile)
        weights = <float*>row.weights + start if keeps_weights(row) else &unkept[0]
        fits = weigh_tile_roughly(row, logits, count, shift, weights)
        total = sum_blocks(weights, pad_to_blocks(weights, count))
        if fits and (is_shift_near or total > TILE * exp64_normal(-MOST_BELOW_SHIFT)):
            is_shift_near = True
        else:
            peak = peak_of(row, logits, count)
            if fabs(peak) == INFINITY:
                total = 0 if peak < 0 else NAN
            else:
                shift, is_shift_near = shift_for(peak), True
                weigh_tile_roughly(row, logits, count, shift, weights)
                total = sum_blocks(weights, ceil_divide(count, SUM_BLOCK))
        row.tile_sums[start // TILE], row.tile_shifts[start // TILE] = total, shift
        start += count


cdef inline void sum_tiles_finely(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Row* row = <Row*>context
    cdef double unkept[TILE]
    cdef double* weights
    cdef int64_t count
    while start < stop:
        count = min(TILE, stop - start)
        weights = row.weights + start if keeps_weights(row) else &unkept[0]
        weigh_tile_finely(row, start, count, weights)
        row.tile_sums[start // TILE] = sum_blocks(weights, pad_to_blocks(weights, count))
        row.tile_shifts[start // TILE] = row.peak
        start += count


cdef inline double rescaling(const Row* row, int64_t tile) noexcept nogil:
    """The factor from a tile's own weights to weights relative to the peak."""
    return 1 if row.tile_shifts[tile] == row.peak else logit_weight(row.tile_shifts[tile], row.peak)


cdef inline void unify_shifts(Row* row) noexcept nogil:
    """Makes the rough sums relative to the greatest shift, which stands in for the peak."""
    cdef int64_t tile, tiles = ceil_divide(row.classes, TILE)
    row.peak = -INFINITY
    for tile in range(tiles):
        if row.tile_sums[tile] > 0:
            row.peak = max(row.peak, row.tile_shifts[tile])
    for tile in range(tiles):
        if row.tile_sums[tile] > 0:
            row.tile_sums[tile] *= rescaling(row, tile)


cdef inline int64_t find_in_tile(const floating* weights, int64_t count, double target, double margin) noexcept nogil:
    """The class whose step holds the target, or -1 if the target is within `margin` of either end."""
    cdef int64_t i = 0
    cdef double weight
    while i + SUM_BLOCK < count:
        weight = sum_blocks(weights + i, 1)
        if weight > target:
            break
        target, i = target - weight, i + SUM_BLOCK
    while i + 4 < count:
        weight = sum_of_four(weights + i)
        if weight > target:
            break
        target, i = target - weight, i + 4
    while i + 1 < count and weights[i] <= target:
        target, i = target - weights[i], i + 1
    return i if margin < target < weights[i] - margin else -1


cdef inline int64_t find_class(const Row* row, double uniform) noexcept nogil:
    """The class drawn, or -1 if the estimate cannot tell. `tile_sums` are cumulative."""
    cdef double buffer[TILE]
    cdef float rough_buffer[TILE]
    cdef int64_t tile, found, tiles = ceil_divide(row.classes, TILE)
    cdef double total = row.tile_sums[tiles - 1], target = uniform * total, scale
    bisect(row.tile_sums, tiles, &target, 1, &tile)
    cdef double before = row.tile_sums[tile - 1] if tile > 0 else 0
    cdef double margin = margin_of(row, uniform, total, row.tile_sums[tile] - before)
    cdef int64_t first = tile * TILE, count = min(TILE, row.classes - first)
    cdef double* weights = row.weights + first if keeps_weights(row) else &buffer[0]
    cdef float* rough = <float*>row.weights + first if keeps_weights(row) else &rough_buffer[0]
    if row.is_rough:
        if not keeps_weights(row):
            weigh_tile_roughly(row, read_classes(row, first, count, buffer), count, row.tile_shifts[tile], rough)
        scale = rescaling(row, tile)
        found = find_in_tile(rough, count, (target - before) / scale, margin / scale)
    else:
        if not keeps_weights(row):
            weigh_tile_finely(row, first, count, weights)
        found = find_in_tile(weights, count, target - before, margin)
    return first + found if found >= 0 else -1


cdef inline bint draw_by_tiles(Row* row) noexcept nogil:
    """Returns False at the first draw that is undecided."""
    cdef double uniforms[DRAW_BATCH]
    cdef int64_t found[DRAW_BATCH]
    cdef int64_t i, count, done = 0
    if not accumulate(row.tile_sums, ceil_divide(row.classes, TILE), 0) > 0:
        return False
    while done < row.job.samples:
        count = min(DRAW_BATCH, row.job.samples - done)
        fill_uniform_doubles(&row.stream, row.first_uniform + done, count, uniforms)
        for i in range(count):
            found[i] = find_class(row, uniforms[i])
            if found[i] < 0:
                return False
        store_row(row, done, found, count)
        done += count
    return True
