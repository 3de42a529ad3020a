# Turns segment sums into means.

from cython cimport floating
from libc.stdint cimport int64_t

from numerics.filling cimport MOVE_GRAIN
from numerics.indices cimport ROW_COST
from abi.kernel cimport FLOAT32, INT64, Call, Tensor, parallel_for, scratch

cdef struct Averaging:
    const Scatter* sums
    const int64_t* counts


cdef inline void divide_rows(
    floating* sums, int64_t width, const int64_t* counts, int64_t start, int64_t stop
) noexcept nogil:
    cdef int64_t row, column
    cdef floating count
    for row in range(start, stop):
        count = max(counts[row], 1)
        for column in range(row * width, (row + 1) * width):
            sums[column] /= count


cdef void divide_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Averaging* job = <Averaging*>context
    if job.sums.cell == FLOAT32:
        divide_rows(<float*>job.sums.totals, job.sums.width, job.counts, start, stop)
    else:
        divide_rows(<double*>job.sums.totals, job.sums.width, job.counts, start, stop)


cdef bint divide_by_counts(const Scatter* sums) noexcept nogil:
    cdef Call* call = sums.indices.call
    cdef int64_t row_count = sums.row_count
    cdef Tensor counts = Tensor(NULL, &row_count, row_count, 1, sizeof(int64_t), INT64, False, NULL, NULL)
    if sums.width == 0:
        return True
    counts.data = <char*>scratch(call, counts.size, counts.itemsize)
    if counts.data == NULL or not count_indices(sums.indices, &counts, is_binary=False):
        return False
    cdef Averaging job = Averaging(sums, <const int64_t*>counts.data)
    parallel_for(call, divide_task, &job, row_count, MOVE_GRAIN // (sums.width * sums.itemsize + ROW_COST) + 1)
    return True
