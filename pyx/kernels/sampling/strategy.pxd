# Chooses how to draw from one row, and lays out the workspace for it.

from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport TILE
from kernels.sampling.approximate cimport FINE_ERROR, ROUGH_ERROR, SUM_BLOCK
from kernels.sampling.cdf cimport STRIDE, bucket_count, draw_from_cdf
from kernels.sampling.estimate cimport draw_by_tiles, sum_tiles_finely, sum_tiles_roughly, summing_error, unify_shifts
from kernels.sampling.groups cimport CLASS_GROUP, draw_by_groups
from kernels.sampling.job cimport GRAIN, Row, run_stage
from kernels.sampling.logits cimport find_peak
from numerics.axes cimport ceil_divide
from numerics.inlining cimport never_inline

cdef enum:
    FEWEST_CLASSES = 48  # Below this, the cdf is as quick as an estimate.
    CLASSES_PER_TILE_SEARCH = 512  # Looking through a tile for a draw costs as much as summing this many in groups.
    CLASSES_PER_GROUPED_DRAW = 6  # Finding a draw in its group costs what an estimate saves on this many.


cdef inline bint prefers_estimate(const Row* row, double error) noexcept nogil:
    """It must also be likely to decide all the draws. In `margin_of`, the mean of 2u(1 - u) is a third."""
    cdef double undecided = 2 * (summing_error(row, 0.5) + error / 3) * row.classes * row.job.samples  # Expected.
    # For a lone draw, a fine estimate costs a sixth of the cdf, so it is worth trying against longer odds.
    cdef double most = 2 if row.job.samples == 1 and error == FINE_ERROR else 0.5
    return row.classes >= max(FEWEST_CLASSES, CLASSES_PER_GROUPED_DRAW * row.job.samples) and 0 < undecided < most


cdef inline bint prefers_groups(int64_t classes, int64_t samples) noexcept nogil:
    return samples > 2 + classes // CLASSES_PER_TILE_SEARCH


cdef inline int64_t tile_slots(int64_t classes) noexcept nogil:
    return ceil_divide(classes, 8 * TILE) * 8  # Whole cache lines.


cdef inline int64_t row_bytes(int64_t classes, int64_t samples) noexcept nogil:
    """The workspace for `draw_row`. A few draws from a long row touch only the tiles' part."""
    cdef int64_t padded = ceil_divide(classes, SUM_BLOCK) * SUM_BLOCK
    cdef int64_t guide = STRIDE * sizeof(double) + (bucket_count(classes, samples) + 1) * sizeof(int32_t)
    cdef int64_t groups = prefers_groups(classes, samples) * (padded // CLASS_GROUP + 8) * sizeof(double)
    return (2 * tile_slots(classes) + padded) * sizeof(double) + max(guide, groups)


cdef inline void lay_out_row(Row* row, char* workspace) noexcept nogil:
    row.tile_sums = <double*>workspace
    row.tile_shifts = row.tile_sums + tile_slots(row.classes)
    row.weights = row.tile_shifts + tile_slots(row.classes)
    row.guide = <int32_t*>(row.weights + row.classes + STRIDE)
    row.group_sums = row.weights + ceil_divide(row.classes, SUM_BLOCK) * SUM_BLOCK + 8  # A zero goes before them.


cdef inline bint draw_from_estimate(Row* row, bint is_rough) noexcept nogil:
    row.is_rough = is_rough
    if not prefers_groups(row.classes, row.job.samples):
        return draw_by_tiles(row)
    return draw_by_groups(row, <const float*>row.weights) if is_rough else draw_by_groups(row, row.weights)


cdef inline void draw_row(Row* row, char* workspace) noexcept nogil:
    """Tries the cheapest way first."""
    never_inline()
    lay_out_row(row, workspace)
    if not row.job.normalized and prefers_estimate(row, ROUGH_ERROR):
        run_stage(row, sum_tiles_roughly, row.classes, GRAIN)
        unify_shifts(row)
        if draw_from_estimate(row, is_rough=True):
            return
    if not find_peak(row):
        return
    if prefers_estimate(row, FINE_ERROR):
        run_stage(row, sum_tiles_finely, row.classes, GRAIN)
        if draw_from_estimate(row, is_rough=False):
            return
    draw_from_cdf(row)
