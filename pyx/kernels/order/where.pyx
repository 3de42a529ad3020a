# Where. One pass turns the condition into bits and counts them, and a second writes their coordinates.

from libc.stdint cimport int32_t, int64_t, uint64_t

from abi.kernel cimport BOOL, TILE, Call, Tensor, allocate_output, kernel, parallel_for, scratch
from numerics.axes cimport ceil_divide
from numerics.ordering cimport BY_VALUE, integer_mask, ordinal, read_keys
from numerics.packing cimport MARKED, count_bits, mark_at_least, pack
from numerics.widening cimport needs_64_bits, read_as

cdef enum:
    WORDS = TILE // MARKED  # Of marks, for each tile.
    GRAIN = 64  # The fewest tiles worth a thread.

cdef struct Finding:
    const Tensor* condition
    const Tensor* coordinates
    uint64_t* marks
    int64_t* counts  # For each tile; then the number found before it.

cdef int32_t[TILE] OFFSETS
cdef int32_t offset
for offset in range(TILE):
    OFFSETS[offset] = offset


cdef void mark_tile(const Finding* job, int64_t tile, ordinal* buffer) noexcept nogil:
    cdef const Tensor* condition = job.condition
    cdef int64_t word, left, found = 0, count = min(condition.size - tile * TILE, <int64_t>TILE)
    cdef ordinal zero = integer_mask(condition.dtype, BY_VALUE, <ordinal>0)
    cdef uint64_t marks
    if condition.dtype == BOOL:
        read_as(condition, tile * TILE, count, buffer)
    else:
        read_keys(condition, tile * TILE, count, BY_VALUE, buffer)
    for word in range(WORDS):
        left, marks = count - word * MARKED, 0
        if left > 0:
            marks = mark_at_least(buffer + word * MARKED, left, <ordinal>(zero + 1))
        if left > 0 and condition.dtype != BOOL:
            marks |= ~mark_at_least(buffer + word * MARKED, left, zero) & ~0ULL >> max(MARKED - left, 0)
        job.marks[tile * WORDS + word] = marks
        found += count_bits(marks)
    job.counts[tile] = found


cdef void mark_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Finding* job = <const Finding*>context
    cdef int64_t[TILE] buffer
    cdef int64_t tile
    for tile in range(first, last):
        if needs_64_bits(job.condition.dtype):
            mark_tile(job, tile, &buffer[0])
        else:
            mark_tile(job, tile, <int32_t*>buffer)


cdef void unravel(const Tensor* tensor, int64_t* positions, int64_t count, int64_t* out) noexcept nogil:
    """Divides by multiplying, which vectorises and is exact below 2**50. It overwrites `positions`."""
    cdef int64_t[TILE] remainders
    cdef int64_t i, size, quotient, axis, rank = tensor.rank
    cdef double reciprocal
    for axis in range(rank - 1, 0, -1):
        size, reciprocal = tensor.shape[axis], 1.0 / tensor.shape[axis]
        for i in range(count):
            quotient = <int64_t>((positions[i] + 0.5) * reciprocal)
            remainders[i], positions[i] = positions[i] - quotient * size, quotient
        for i in range(count):
            out[i * rank + axis] = remainders[i]
    for i in range(count):
        out[i * rank] = positions[i]


cdef void write_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Finding* job = <const Finding*>context
    cdef int32_t[TILE] offsets
    cdef int64_t[TILE] buffer
    cdef int64_t* positions
    cdef int64_t* out
    cdef int64_t i, tile, word, count, rank = job.condition.rank
    for tile in range(first, last):
        count, out = 0, <int64_t*>job.coordinates.data + job.counts[tile] * rank
        for word in range(WORDS):
            count += pack(job.marks[tile * WORDS + word], &OFFSETS[word * MARKED], MARKED, &offsets[count])
        positions = out if rank == 1 else buffer
        for i in range(count):
            positions[i] = tile * TILE + offsets[i]
        if rank > 1:
            unravel(job.condition, positions, count, out)


cdef void run_where(Call* call) noexcept nogil:
    cdef Finding job = Finding(call.inputs[0], call.outputs[0], NULL, NULL)
    cdef int64_t tile, found = 0, tiles = ceil_divide(job.condition.size, TILE)
    job.counts = <int64_t*>scratch(call, tiles, 8 * (1 + WORDS))
    if job.counts == NULL:
        return
    job.marks = <uint64_t*>job.counts + tiles
    parallel_for(call, mark_task, &job, tiles, GRAIN)
    for tile in range(tiles):
        job.counts[tile], found = found, found + job.counts[tile]
    call.outputs[0].shape[0] = found
    if allocate_output(call, 0) and job.coordinates.size:
        parallel_for(call, write_task, &job, tiles, GRAIN)


KERNELS = {"Where": kernel(run_where, ("condition",))}
