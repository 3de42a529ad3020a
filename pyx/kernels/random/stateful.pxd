# Runs the fill of a stateless op on the next stretch of a stateful op's stream.

from libc.stdint cimport int64_t, uint64_t

from abi.kernel cimport TILE, Call, Tensor, parallel_for
from numerics.draws cimport Draw, Source
from numerics.philox cimport advanced

cdef enum:
    BLOCKS_PER_DRAW = 256  # What TensorFlow sets aside, whatever the distribution.
    STATEFUL_GRAIN = 32 * TILE

cdef struct NextDraws:
    Call* call
    Draw draw
    Source source


cdef inline void draw_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const NextDraws* job = <NextDraws*>context
    cdef Tensor* y = job.call.outputs[0]
    while start < stop:
        job.draw(job.call, &job.source, start, min(stop - start, <int64_t>TILE), y.data + start * y.itemsize)
        start += TILE


cdef inline void draw_next(Call* call, Draw draw) noexcept nogil:
    """Not a producer, whose `prepare` may run once for many rounds: the stream must move on in each."""
    cdef NextDraws job
    job.call, job.draw, job.source.stream, job.source.table = call, draw, call.stream[0], NULL
    parallel_for(call, draw_task, &job, call.outputs[0].size, STATEFUL_GRAIN)
    call.stream[0] = advanced(call.stream, <uint64_t>BLOCKS_PER_DRAW * call.outputs[0].size)
